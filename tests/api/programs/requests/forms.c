#include "forms.h"

#define TYPED_DATA(name, T, unused) TRY_DATA(shmemx_##name, _nb, T)
#define TYPED(name, T, op) TRY_REDUCTION(shmemx_##name, T, op)

void typed_and_generic_forms(void)
{
    CHECK_EQ(shmem_n_pes(), 3);
    ISOMER_RMA_TYPES(TYPED_DATA, ~)
    TRY_DATA(shmemx, mem_nb, char)
    ISOMER_NB_LOGICAL(ISOMER_LOGICAL_TYPES, TYPED)
    ISOMER_NB_LOGICAL(ISOMER_OLD_INTEGERS, TYPED)
    ISOMER_RMA_TYPES(TYPED, _max_reduce_nb)
    ISOMER_RMA_TYPES(TYPED, _min_reduce_nb)
    ISOMER_ARITHMETIC_TYPES(TYPED, _sum_reduce_nb)
    ISOMER_ARITHMETIC_TYPES(TYPED, _prod_reduce_nb)
    try_generic_forms();
}
