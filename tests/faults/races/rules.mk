$(BUILD)/lint/tests/faults/races/openmp.c.ok: private LINT_FLAGS += -fopenmp
