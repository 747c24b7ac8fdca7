# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)

# Folders of modules and programs that only a test guest runs.
GUEST_MODULES ?= $(patsubst %/Kbuild,%,$(wildcard */Kbuild tests/*/Kbuild))
GUEST_PROGRAMS ?= $(patsubst %/Makefile,%,$(wildcard tools/Makefile tests/peer/Makefile))

# For "make stress".
SECONDS := 600
SEED := 1

.PHONY: all module tools guest clean demo shell test bench stress

all: module tools

module:
	+$(KBUILD) modules

tools:
	$(MAKE) -C tools

guest:
	+$(KBUILD) W=1 KCFLAGS=-Werror IB_AT_EXTRA="$(addsuffix /,$(GUEST_MODULES))" modules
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

stress:
	@tests/harness/run -k debug -c threads -l -t $$(($(SECONDS) + 1800)) \
		-x stress/storm $(SECONDS) $(SEED)

bench:
	@tests/harness/run -c counted -x bench

include packaging/install.mk
