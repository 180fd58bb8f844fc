build_for_benchmark stepwatch
STEPWATCH_BIN=$PWD/build/release/bin/stepwatch PYTHONPATH=app/python \
    "$(peer_python pytorch-cpu tensorboard)" tests/bench/python.py
