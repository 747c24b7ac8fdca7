# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)

# Folders of modules and programs that only a test guest runs.
GUEST_MODULES ?= $(patsubst %/Kbuild,%,$(wildcard */Kbuild tests/*/Kbuild))
GUEST_PROGRAMS ?= $(patsubst %/Makefile,%,$(wildcard tools/Makefile tests/peer/Makefile))

.PHONY: all module tools guest clean demo shell test bench

all: module tools

module:
	+$(KBUILD) modules

tools:
	$(MAKE) -C tools

guest:
	+$(KBUILD) W=1 IB_AT_EXTRA="$(addsuffix /,$(GUEST_MODULES))" modules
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

bench:
	@tests/harness/run -c counted -x bench
