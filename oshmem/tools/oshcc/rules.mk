# The wrappers run the compilers that built Isomer, unless WRAPPER_CC and its kin name others.
# Make's own defaults for the last two are g++ and f77.
given_or = $(if $(filter default,$(origin $1)),$2,$($1))
WRAPPER_CC  ?= $(CC)
WRAPPER_CXX ?= $(call given_or,CXX,c++)
WRAPPER_FC  ?= $(call given_or,FC,gfortran)

OSHCC_FLAGS = -DOSHCC_CC='"$(WRAPPER_CC)"' -DOSHCC_CXX='"$(WRAPPER_CXX)"' -DOSHCC_FC='"$(WRAPPER_FC)"'
$(BUILD)/obj/oshmem/tools/oshcc/%.o: private SOURCE_FLAGS += $(OSHCC_FLAGS)
LINT_FLAGS += $(OSHCC_FLAGS)
