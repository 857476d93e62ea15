# Long runs by hand, as root: `make soak SOAK_SECONDS=60` and `make kills KILLS=50 KILLS_SEED=7`.
SOAK_SECONDS ?= 1200
KILLS        ?= 500
KILLS_SEED   ?= 1
MIXED := $(BUILD)/tests/soak/mixed

.PHONY: soak kills
soak: $(MIXED) $(TOOLS)
	tests/testhosts 2 $(BUILD)/bin/oshrun --host host1:2,host2:2 \
	    --timeout $$(($(SOAK_SECONDS) + 60)) $(MIXED) $(SOAK_SECONDS)

kills: $(MIXED) $(TOOLS)
	PATH="$(abspath $(BUILD))/bin:$$PATH" tests/soak/kills $(abspath $(MIXED)) $(KILLS) $(KILLS_SEED)
