build_for_benchmark record_bench
"$(peer_python pytorch-cpu tensorboard)" tests/bench/record.py build/release/bin
