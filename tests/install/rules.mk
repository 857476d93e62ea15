# The flags with which distributions build, and some tests of the result.
HARDENED := CFLAGS='-O2 -flto=auto -fstack-protector-strong -fstack-clash-protection \
                    $(if $(filter x86_64,$(shell uname -m)),-fcf-protection)' \
            CPPFLAGS='-Wformat -Werror=format-security -Wdate-time -D_FORTIFY_SOURCE=3' \
            LDFLAGS='-Wl,-z,relro,-z,now,-z,defs,-z,noexecstack -Wl,-Bsymbolic-functions'

.PHONY: test-hardened
test-hardened:
	@$(MAKE) $(JOBS) all BUILD=$(BUILD)/hardened $(HARDENED)
	@$(MAKE) test BUILD=$(BUILD)/hardened $(HARDENED) FILTER='api/(abi|examples|fortran|vendors)'
