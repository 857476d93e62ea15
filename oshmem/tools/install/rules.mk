# Installing and packaging. Paths reach the scripts through the environment, so that no shell splits them.
INSTALLER := oshmem/tools/install
PREFIX ?= /opt/isomer

.PHONY: install uninstall dist deb test-install
install uninstall: export ISOMER_PREFIX = $(PREFIX)

install: all
	@$(INSTALLER)/install add $(BUILD) $(VERSION)

uninstall:
	@$(INSTALLER)/install remove

dist:
	@$(INSTALLER)/dist $(BUILD) $(VERSION)

deb: all
	@oshmem/tools/packages check deb
	@$(INSTALLER)/deb $(BUILD) $(VERSION)

test-install: dist
	@oshmem/tools/packages install build deb test-install
	@tests/install/run $(BUILD)/isomer-$(VERSION).tar.gz
