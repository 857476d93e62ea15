# The tests' Fortran program. Its macros make long lines.
$(BUILD)/tests/api/fortran: | $(BUILD)/tests/api/programs/fortran
$(BUILD)/tests/%: tests/%.F90 $(filter %.fh,$(HEADERS)) | $(SDK)
	@mkdir -p $(@D)
	@echo "  OSHFC $<"
	@$(BUILD)/bin/oshfort $(CFLAGS) -O0 $(LDFLAGS) -ffree-line-length-none -J$(@D) $< -o $@
