# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)

# Folders of modules and programs that only a test guest runs.
GUEST_MODULES ?= $(patsubst %/Kbuild,%,$(wildcard */Kbuild tests/*/Kbuild))
GUEST_PROGRAMS ?= $(patsubst %/Makefile,%,$(wildcard tools/Makefile tests/peer/Makefile))

# For "make stress".
SECONDS := 600
SEED := 1
KERNEL := debug

.PHONY: all module tools guest clean demo shell test test-deep test-all bench bench-scale stress
.PHONY: coverage release-check

all: module tools

module:
	+$(KBUILD) modules

tools:
	$(MAKE) -C tools

# A guest does not have the RDMA stack of this machine.
guest:
	+$(KBUILD) W=1 KCFLAGS=-Werror IB_AT_EXTRA="$(addsuffix /,$(GUEST_MODULES))" \
		OFA_DIR=$(or $(OFA_DIR),none) modules
	+for dir in $(GUEST_PROGRAMS); do $(MAKE) -C $$dir || exit; done

clean:
	+$(KBUILD) clean
	$(MAKE) -C tools clean

demo:
	@tests/harness/run -x demo

shell:
	@tests/harness/run -c threads -i -x shell

test:
	@tests/harness/suite $(T)

test-deep:
	@tests/harness/suite --deep

test-all:
	@tests/harness/suite --all

stress:
	@tests/harness/run -k $(KERNEL) -c threads -lv -t $$(($(SECONDS) + 1800)) \
		-e STORM_SECONDS=$(SECONDS) -e SEED=$(SEED) debug/stress

coverage:
	@tests/harness/coverage

bench:
	@tests/harness/run -c counted -u -x bench

bench-scale:
	@tests/scale/run $(HOSTS)

release-check:
	@tests/harness/release-check $(STEPS)

include packaging/install.mk
