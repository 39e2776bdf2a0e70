TARGET := $(or $(CARGO_TARGET_DIR),target)
BINARY := $(TARGET)/release/rps-hpc
VENV := $(TARGET)/venv
PYTEST := $(VENV)/bin/python -B -m pytest -q -p no:cacheprovider tests/python
COMMAND_PYTEST := $(PYTEST) --ignore tests/python/package
RANKS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
VALIDATE := $(addprefix validate-,damage files sweeps sends ranks statistics ecology rules ensemble mpich) check-install test-neon test-cluster

.PHONY: $(VALIDATE) build install wheel run play duel test test-slurm test-cluster test-generator lint validate bench projection pictures paper-figure clean test-tools test-package check-stubs build-mpich

build:
	@scripts/install-packages.sh build
	cargo build --release --locked

# Into ~/.cargo/bin, or PREFIX/bin.
install:
	@scripts/install-packages.sh build
	cargo install --locked --path . $(if $(PREFIX),--root $(PREFIX))

# The Python package, into target/wheels. It needs neither MPI nor HDF5. Zig links it against an old
# glibc, so that it installs on a cluster whose Linux is older than this one.
WHEEL_VENV := $(abspath $(TARGET))/wheel-venv
wheel:
	python3 -m venv $(WHEEL_VENV)
	$(WHEEL_VENV)/bin/pip install -q "maturin[zig]>=1.9.4,<2" auditwheel
	python3 -B scripts/crate-licences.py > python/LICENSE-CRATES
	rm -f $(TARGET)/wheels/rps_hpc-*.whl
	PATH="$(WHEEL_VENV)/bin:$$PATH" maturin build --release --zig --compatibility manylinux_2_28 \
	    --manifest-path python/Cargo.toml --out $(TARGET)/wheels
	$(WHEEL_VENV)/bin/auditwheel show $(TARGET)/wheels/rps_hpc-*.whl

# The default grid on all cores, and its sheet. More flags go in ARGS: make run ARGS="--size 4096"
run: build
	scripts/run.sh $(RANKS) $(BINARY) $(ARGS)

play: build
	$(BINARY) grid --size 15 --steps 1e9 --watch --no-output $(ARGS)

# make duel MODE=p2p plays the other mode, and make duel MODE= asks.
MODE ?= collective
duel: build
	scripts/launch.sh 2 $(BINARY) duel $(if $(MODE),--mode $(MODE)) $(ARGS)

# The statistics run beside the checks that use one core. The Python tests often wait for a job, so four
# workers pay even on two cores.
test: test-tools
	cargo test --locked --no-run
	nice cargo test --locked --test library & $(MAKE) lint check-stubs; status=$$?; wait $$! && exit $$status
	cargo test --locked --lib --test cli
	cargo test --locked --doc
	cargo run --locked --example coexistence > /dev/null
	RPS_HPC=$(TARGET)/debug/rps-hpc $(PYTEST) -n 4 -m "not slow and not slurm and not cluster"

# Every script in jobs/, on a one-node SLURM that is started and stopped for it.
test-slurm: test-tools
	@scripts/install-packages.sh slurm
	cargo test --locked --no-run
	RPS_HPC=$(TARGET)/debug/rps-hpc tests/slurm.sh $(COMMAND_PYTEST) -n 3 -m slurm

# Jobs on a SLURM of three hosts, which are network namespaces. It needs root.
test-cluster: test-tools
	@scripts/install-packages.sh slurm
	cargo build --locked
	RPS_HPC=$(TARGET)/debug/rps-hpc RPS_TEST_HOSTS=3 tests/slurm.sh $(COMMAND_PYTEST) -m cluster

lint: test-tools
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --no-default-features -- -D warnings
	cargo clippy --locked --all-targets --package rps-hpc-python -- -D warnings
	shellcheck .ci/run jobs/* scripts/*.sh tests/*.sh
	$(VENV)/bin/ruff check --no-cache benches examples python scripts tests
	$(VENV)/bin/ruff format --no-cache --check benches examples python scripts tests
	$(VENV)/bin/mypy --config-file python/pyproject.toml benches examples python scripts

# The slow checks, in parts that can be run alone. docs/architecture.md says what each does.
validate: $(VALIDATE)

SLOW_RUST := cargo test --release --locked
RELEASE_PYTEST := RPS_HPC=$(BINARY) RPS_TEST_TIMEOUT=900 $(COMMAND_PYTEST) -n 3
DAMAGE := test_kills.py or test_checkpoints or test_disk or test_damage or test_checksums or test_parts or test_platform

validate-statistics: build
	$(SLOW_RUST) --test library -- --ignored --show-output --skip ecology --skip rules

validate-ecology: build
	$(SLOW_RUST) --test library -- --ignored --show-output ecology --skip at_exchange_60_in_the_steady_state

validate-rules: test-tools build
	$(SLOW_RUST) --test library -- --ignored --show-output rules
	$(RELEASE_PYTEST) -rP -m slow -k test_baseline

validate-ranks: build
	$(SLOW_RUST) --test cli -- --ignored --show-output

validate-damage: test-tools build
	$(RELEASE_PYTEST) -rP -m slow -k "$(DAMAGE)"

validate-sweeps: test-tools build
	$(RELEASE_PYTEST) -rP -m slow -k test_sweep

validate-ensemble: test-tools build
	$(RELEASE_PYTEST) -rP -m slow -k test_ensemble

validate-mpich: test-tools build build-mpich
	RPS_HPC_MPICH=$(abspath $(TARGET))/mpich/debug/rps-hpc $(RELEASE_PYTEST) -m slow -k test_launchers

validate-sends: test-tools build
	RPS_TEST_SYNCHRONOUS_SENDS=1 cargo test --locked --lib --test cli
	RPS_TEST_SYNCHRONOUS_SENDS=1 $(RELEASE_PYTEST) -m "not slow and not slurm and not cluster"

# Every slow test that no other part has.
validate-files: test-tools build
	$(VENV)/bin/pip install -q "vtk>=9.3"
	$(RELEASE_PYTEST) -rP -m slow -k "not ($(DAMAGE) or test_sweep or test_ensemble or test_launchers or test_baseline)"

# Every way to install what is committed: the command against a serial and a parallel HDF5, and the Python package.
check-install:
	@scripts/install-packages.sh parallel
	tests/install.sh $(abspath $(TARGET))/install
	tests/install-python.sh $(abspath $(TARGET))/install
	for feature in hdf5 mpi; do cargo check --locked --no-default-features --features $$feature || exit; done

# The NEON kernels, on an emulated Arm processor.
test-neon:
	@scripts/install-packages.sh neon
	CARGO_TARGET_DIR=$(TARGET)/neon scripts/test-neon.sh

# TestU01's Crush on the lattice kernels' generator, in about 40 minutes. ARGS=small takes seconds.
test-generator:
	@scripts/install-packages.sh testu01
	mkdir -p $(TARGET)
	$(CC) -O2 tests/battery.c -ltestu01 -o $(TARGET)/battery
	RPS_TEST_BATTERY="$(abspath $(TARGET))/battery $(or $(ARGS),crush)" \
	    cargo test --release --locked --no-default-features --lib -- --ignored --nocapture standard_battery

# On Debian or Ubuntu. It takes the serial HDF5, since the default one may be built on Open MPI. Its tests
# have small worlds, so it is not optimised.
build-mpich:
	@scripts/install-packages.sh mpich
	MPICC=mpicc.mpich HDF5_DIR=$$(echo /usr/lib/*/hdf5/serial) \
	    CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo build --locked --target-dir $(TARGET)/mpich

# Everything in docs/performance.md, or one of its tables, or some of the parts: ARGS=baselines, ARGS=kernel/bots.
RUST_BENCHES := whole_runs baselines two_ranks latency measures compression projection
OTHER_BENCHES := parts simulators package
BENCHES := $(if $(ARGS),$(or $(filter $(RUST_BENCHES) $(OTHER_BENCHES),$(ARGS)),parts),$(RUST_BENCHES) $(OTHER_BENCHES))
BENCH_VENV := $(TARGET)/bench-venv
bench: build
	for table in $(filter $(RUST_BENCHES),$(BENCHES)); do cargo bench --locked --bench $$table || exit; done
ifneq ($(filter parts,$(BENCHES)),)
	cargo bench --locked --bench parts -- $(filter-out parts,$(ARGS))
endif
ifneq ($(filter simulators,$(BENCHES)),)
	python3 -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install -q EoN networkx
	python3 -m venv $(TARGET)/viridicle-venv
	$(TARGET)/viridicle-venv/bin/pip install -q "numpy<1.24" setuptools wheel
	$(TARGET)/viridicle-venv/bin/pip install -q --no-build-isolation viridicle
	$(BENCH_VENV)/bin/python -B benches/simulators.py $(BINARY) $(TARGET)/viridicle-venv/bin/python
endif
ifneq ($(filter package,$(BENCHES)),)
	python3 -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install -q ./python
	$(BENCH_VENV)/bin/python -B benches/package.py $(BINARY)
endif

projection:
	$(MAKE) bench ARGS=projection

# The README's and the manual's pictures.
pictures: build
	rm -rf $(TARGET)/tutorial && mkdir $(TARGET)/tutorial
	cd $(TARGET)/tutorial && $(CURDIR)/tests/tutorial.sh commands $(abspath $(BINARY)) > /dev/null
	$(BINARY) plot $(TARGET)/tutorial/sirs.csv --panel density --width 1000 --force -o docs/endemic.png
	$(BINARY) ecology --seed 1 --generations 1500 --snapshot-every 500 --quiet --force -o $(TARGET)/spirals.h5
	$(BINARY) plot $(TARGET)/spirals.h5 --width 1350 --force -o docs/spirals.png
	$(BINARY) rules --config examples/coast.toml --seed 1 --quiet --force -o $(TARGET)/coast.h5
	$(BINARY) plot $(TARGET)/coast.h5 --panel snapshots --width 1200 --force -o docs/coast.png
	scripts/launch.sh $(RANKS) $(BINARY) sweep --config examples/threshold.toml --quiet --force -o $(TARGET)/threshold.csv
	$(BINARY) plot $(TARGET)/threshold.csv --panel survival --width 1000 --force -o docs/threshold.png
	for study in weakest phases coarsening contact-threshold ising-binder predator-prey; do \
	    scripts/launch.sh $(RANKS) $(BINARY) sweep --config examples/$$study.toml --quiet --force -o $(TARGET)/$$study.csv || exit; done
	$(BINARY) plot $(TARGET)/weakest.csv --panel density --width 1000 --force -o docs/weakest.png
	$(BINARY) plot $(TARGET)/phases.csv --panel density --width 1400 --force -o docs/phases.png
	$(BINARY) plot $(TARGET)/coarsening.csv --panel unlike --across step --log xy --width 1000 --force -o docs/coarsening.png
	$(BINARY) plot $(TARGET)/contact-threshold.csv --panel moment_ratio_density --width 1000 --force -o docs/contact-threshold.png
	$(BINARY) plot $(TARGET)/ising-binder.csv --panel binder_m,susceptibility_m --width 1400 --force -o docs/ising-binder.png
	$(BINARY) plot $(TARGET)/predator-prey.csv --panel covariance,spectrum --width 1400 --force -o docs/predator-prey.png

# The extinction curve of Reichenbach, Mobilia and Frey. A rough one is quick: ARGS="--runs 64".
# That is played afresh, and leaves the manual's picture alone.
paper-figure: build
	scripts/paper-figure.sh $(RANKS) $(BINARY) \
	    $(if $(ARGS),$(TARGET)/rough-figure $(TARGET)/extinction.png --force $(ARGS),$(TARGET)/paper-figure docs/extinction.png)

clean:
	cargo clean

# The Python package, with overflow checks, in the tests' environment.
test-package: test-tools
	VIRTUAL_ENV=$(abspath $(VENV)) $(VENV)/bin/maturin develop --quiet --manifest-path python/Cargo.toml

check-stubs: test-package
	$(VENV)/bin/python -B -m mypy.stubtest --mypy-config-file python/pyproject.toml rps_hpc

test-tools:
	@scripts/install-packages.sh test
	@cmp -s tests/python/requirements.txt $(VENV)/requirements.txt || { \
	    echo "Installing the tests' Python packages into $(VENV)"; \
	    python3 -m venv $(VENV) && \
	    $(VENV)/bin/pip install -q -r tests/python/requirements.txt && \
	    cp tests/python/requirements.txt $(VENV); }
