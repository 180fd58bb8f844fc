# Run the Python adapters in real CPU trainings; arguments go to pytest
frameworks=${STEPWATCH_FRAMEWORKS:-$(conda_environment frameworks python=3.12 pytorch-cpu lightning transformers \
    accelerate optuna pytest tensorboard tensorboardx 'wandb>=0.25' 'datasets>=3' pandas omegaconf matplotlib-base pillow \
    polars mlflow-skinny)}
if [[ -z ${STEPWATCH_BIN:-} ]]; then
    build_programs
    export STEPWATCH_BIN=$PWD/build/release/bin/stepwatch
fi
# OLMo-core, Composer and TRL are tested too if PYTHONPATH leads to them.
PYTHONPATH=$PWD/app/python:$PWD/tests/python${PYTHONPATH:+:$PYTHONPATH} \
    "$frameworks/bin/python" -m pytest -rs -p no:cacheprovider tests/frameworks "$@"
