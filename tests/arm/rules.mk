.PHONY: test-arm
test-arm:
	@oshmem/tools/packages install arm
	@tests/arm/run $(BUILD)/arm
