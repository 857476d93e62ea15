# libshmem_check, which oshcc --check links.
$(CHECK_LIBRARY).1: $(call objects,oshmem/instrument)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) -shared -Wl,-soname,$(@F) $^ -latomic -ldl -o $@

$(CHECK_LIBRARY): $(CHECK_LIBRARY).1
	@ln -sf $(<F) $@
