! Calls every Fortran routine and checks what it did. With an argument it makes that mistake instead.
#define CHECK(condition) call check(condition, __LINE__)

module job
    implicit none
    include 'shmem.fh'
    integer :: me, npes, right, left
    integer, external :: shmem_my_pe, shmem_n_pes, my_pe, num_pes, shmem_test_lock
    ! pSync begins halfway through a long, and so does the lock.
    integer(8) :: aligned
    integer :: before_sync, sync(SHMEM_SYNC_SIZE), before_lock(1), lock
    common /words/ aligned, before_sync, sync, before_lock, lock
contains
    subroutine check(condition, line)
        logical :: condition
        integer :: line
        if (condition) return
        write (0, '(a, i0, a, i0)') 'FAILED on PE ', me, ': fortran.F90:', line
        call shmem_global_exit(1)
    end subroutine

    ! Bytes that tell each PE and each place apart.
    function pattern(pe) result(bytes)
        integer :: pe, i
        integer(1) :: bytes(128)
        bytes = [(int(1 + mod(i + 7 * pe, 127), 1), i = 1, 128)]
    end function
end module

! Moves 3 elements of `width` bytes to the right with a put, then to the left with a get.
subroutine contiguous(put, get, width)
    use job
    external :: put, get
    integer :: width
    integer(1), save :: source(128), dest(128)
    integer(1) :: expected(128)
    source = pattern(me)
    dest = 0
    call shmem_barrier_all
    call put(dest, source, 3, right)
    call shmem_barrier_all
    expected = pattern(left)
    expected(3 * width + 1:) = 0
    CHECK(all(dest == expected))
    dest = 0
    call get(dest, source, 3, right)
    call shmem_quiet
    expected = pattern(right)
    expected(3 * width + 1:) = 0
    CHECK(all(dest == expected))
    call shmem_barrier_all
end subroutine

! The same for elements 0 and 2, which go to 0 and 3.
subroutine strided(put, get, width)
    use job
    external :: put, get
    integer :: width
    integer(1), save :: source(128), dest(128)
    source = pattern(me)
    dest = 0
    call shmem_barrier_all
    call put(dest, source, 3, 2, 2, right)
    call shmem_barrier_all
    call came_from(pattern(left))
    call get(dest, source, 3, 2, 2, right)
    call came_from(pattern(right))
    call shmem_barrier_all
contains
    subroutine came_from(theirs)
        integer(1) :: theirs(128)
        CHECK(all(dest(:width) == theirs(:width)))
        CHECK(all(dest(3 * width + 1:4 * width) == theirs(2 * width + 1:3 * width)))
        CHECK(count(dest /= 0) == 2 * width)
        dest = 0
    end subroutine
end subroutine

#define COPIES(put, get, width) block; external put, get; call contiguous(put, get, width); end block
#define STRIDES(put, get, width) block; external put, get; call strided(put, get, width); end block
subroutine puts_and_gets
    implicit none
    COPIES(shmem_integer_put, shmem_integer_get, 4)
    COPIES(shmem_integer_put_nbi, shmem_integer_get_nbi, 4)
    STRIDES(shmem_integer_iput, shmem_integer_iget, 4)
    COPIES(shmem_logical_put, shmem_logical_get, 4)
    COPIES(shmem_logical_put_nbi, shmem_logical_get_nbi, 4)
    STRIDES(shmem_logical_iput, shmem_logical_iget, 4)
    COPIES(shmem_real_put, shmem_real_get, 4)
    COPIES(shmem_real_put_nbi, shmem_real_get_nbi, 4)
    STRIDES(shmem_real_iput, shmem_real_iget, 4)
    COPIES(shmem_double_put, shmem_double_get, 8)
    COPIES(shmem_double_put_nbi, shmem_double_get_nbi, 8)
    STRIDES(shmem_double_iput, shmem_double_iget, 8)
    COPIES(shmem_complex_put, shmem_complex_get, 8)
    COPIES(shmem_complex_put_nbi, shmem_complex_get_nbi, 8)
    STRIDES(shmem_complex_iput, shmem_complex_iget, 8)
    COPIES(shmem_character_put, shmem_character_get, 1)
    COPIES(shmem_character_put_nbi, shmem_character_get_nbi, 1)
    COPIES(shmem_put4, shmem_get4, 4)
    COPIES(shmem_put4_nbi, shmem_get4_nbi, 4)
    STRIDES(shmem_iput4, shmem_iget4, 4)
    COPIES(shmem_put8, shmem_get8, 8)
    COPIES(shmem_put8_nbi, shmem_get8_nbi, 8)
    STRIDES(shmem_iput8, shmem_iget8, 8)
    COPIES(shmem_put32, shmem_get32, 4)
    COPIES(shmem_put32_nbi, shmem_get32_nbi, 4)
    STRIDES(shmem_iput32, shmem_iget32, 4)
    COPIES(shmem_put64, shmem_get64, 8)
    COPIES(shmem_put64_nbi, shmem_get64_nbi, 8)
    STRIDES(shmem_iput64, shmem_iget64, 8)
    COPIES(shmem_put128, shmem_get128, 16)
    COPIES(shmem_put128_nbi, shmem_get128_nbi, 16)
    STRIDES(shmem_iput128, shmem_iget128, 16)
    COPIES(shmem_putmem, shmem_getmem, 1)
    COPIES(shmem_putmem_nbi, shmem_getmem_nbi, 1)
end subroutine

! `big` needs all of its type's bytes. The word after the target must stay as it is.
#define REAL_ATOMICS(T, big, set, fetch, swap) block; \
    T, save :: x(2) = 0; T, external :: fetch, swap; \
    call set(x, big, right); call shmem_quiet; CHECK(fetch(x, right) == big); \
    CHECK(swap(x, -big, right) == big); call shmem_barrier_all; CHECK(all(x == [-big, 0 * big])); \
    end block
#define INTEGER_ATOMICS(T, big, add, fadd, inc, finc, cswap, wait, wait_until) block; \
    T, save :: x(2) = 0; T, external :: fadd, finc, cswap; \
    call add(x, big, right); call wait(x, 0 * big); CHECK(x(1) >= big); call shmem_barrier_all; \
    call inc(x, right); call shmem_fence; CHECK(finc(x, right) == big + 1); \
    CHECK(fadd(x, big, right) == big + 2); CHECK(cswap(x, big, big, right) == 2 * big + 2); \
    CHECK(cswap(x, 2 * big + 2, -big, right) == 2 * big + 2); \
    call wait_until(x, SHMEM_CMP_LT, 0 * big); CHECK(all(x == [-big, 0 * big])); \
    end block
subroutine atomics_and_waits
    use job
    integer, save :: flag = 0, answer = 0
    integer, external :: shmem_swap
    REAL_ATOMICS(integer(4), 2**29, shmem_int4_set, shmem_int4_fetch, shmem_int4_swap)
    REAL_ATOMICS(integer(8), 2_8**40, shmem_int8_set, shmem_int8_fetch, shmem_int8_swap)
    REAL_ATOMICS(real(4), 1.1, shmem_real4_set, shmem_real4_fetch, shmem_real4_swap)
    REAL_ATOMICS(real(8), 1.1d0, shmem_real8_set, shmem_real8_fetch, shmem_real8_swap)
    INTEGER_ATOMICS(integer(4), 2**29, shmem_int4_add, shmem_int4_fadd, shmem_int4_inc, \
        shmem_int4_finc, shmem_int4_cswap, shmem_int4_wait, shmem_int4_wait_until)
    INTEGER_ATOMICS(integer(8), 2_8**40, shmem_int8_add, shmem_int8_fadd, shmem_int8_inc, \
        shmem_int8_finc, shmem_int8_cswap, shmem_int8_wait, shmem_int8_wait_until)
    CHECK(shmem_swap(flag, me + 1, right) == 0)
    call shmem_wait(flag, 0)
    CHECK(flag == left + 1)
    CHECK(shmem_swap(answer, 9, left) == 0)
    call shmem_wait_until(answer, SHMEM_CMP_EQ, 9)
end subroutine

subroutine locks(rounds)
    use job
    integer :: rounds, round, seen
    integer, save :: counter
    counter = 0
    call shmem_barrier_all
    do round = 1, rounds
        if (mod(round, 3) == 0) then
            do while (shmem_test_lock(lock) /= 0)
            end do
        else
            call shmem_set_lock(lock)
        end if
        call shmem_integer_get(seen, counter, 1, 0)
        call shmem_integer_put(counter, seen + 1, 1, 0)
        call shmem_clear_lock(lock)
    end do
    call shmem_barrier_all
    if (me == 0) then
        CHECK(counter == rounds * npes)
        call shmem_set_lock(lock)
    end if
    call shmem_barrier_all
    CHECK(shmem_test_lock(lock) == 1)
    call shmem_barrier_all
    if (me == 0) call shmem_clear_lock(lock)
    CHECK(before_lock(1) == 0)
end subroutine

#define SET 0, 0, npes
#define SPREADING(T, broadcast, collect, fcollect) block; \
    T, save :: source(16), dest(40); \
    source = me + 1; dest = 0; call shmem_barrier(SET, sync); \
    call broadcast(dest, source, 2, npes - 1, SET, sync); \
    CHECK(all(dest(:3) == merge(0, npes, me == npes - 1) * [1, 1, 0])); call shmem_barrier_all; \
    call fcollect(dest, source, 2, SET, sync); \
    CHECK(all(dest(:2 * npes + 1) == [(pe, pe, pe = 1, npes), 0])); call shmem_barrier_all; \
    call collect(dest, source, me + 1, SET, sync); \
    CHECK(all(dest(:npes * (npes + 1) / 2) == [((pe, i = 1, pe), pe = 1, npes)])); \
    end block
#define EXCHANGES(T, alltoall, alltoalls) block; \
    T, save :: source(16), dest(24); \
    source = [(100 * me + i, i = 0, 15)]; call shmem_barrier_all; \
    call alltoall(dest, source, 1, SET, sync); \
    CHECK(all(dest(:npes) == [(100 * pe + me, pe = 0, npes - 1)])); call shmem_barrier_all; \
    call alltoalls(dest, source, 3, 2, 1, SET, sync); \
    CHECK(all(dest(:3 * npes:3) == [(100 * pe + 2 * me, pe = 0, npes - 1)])); \
    end block
subroutine data_collectives
    use job
    integer :: pe, i
    SPREADING(integer(4), shmem_broadcast4, shmem_collect4, shmem_fcollect4)
    SPREADING(integer(4), shmem_broadcast32, shmem_collect32, shmem_fcollect32)
    SPREADING(integer(8), shmem_broadcast8, shmem_collect8, shmem_fcollect8)
    SPREADING(integer(8), shmem_broadcast64, shmem_collect64, shmem_fcollect64)
    EXCHANGES(integer(4), shmem_alltoall32, shmem_alltoalls32)
    EXCHANGES(integer(8), shmem_alltoall64, shmem_alltoalls64)
end subroutine

! Reduces in place over the even PEs. Each has `value` and twice that, for its own `pe`.
#define REDUCES(T, value, routine, intrinsic) block; \
    T, save :: x(3), work(SHMEM_REDUCE_MIN_WRKDATA_SIZE); \
    pe = me; x = value * [1, 2, 3]; call shmem_barrier_all; \
    if (mod(me, 2) == 0) then; \
    call routine(x, x, 2, 0, 1, (npes + 1) / 2, work, sync); \
    CHECK(all(x == [(intrinsic([(i * value, pe = 0, npes - 1, 2)]), i = 1, 2), 3 * value])); \
    end if; end block
#define ARITHMETIC(T, value, sums, products) \
    REDUCES(T, value, sums, sum); REDUCES(T, value, products, product)
#define ORDERED(T, value, largest, least) \
    REDUCES(T, value, largest, maxval); REDUCES(T, value, least, minval)
#define BITWISE(T, value, ands, ors, xors) \
    REDUCES(T, value, ands, iall); REDUCES(T, value, ors, iany); REDUCES(T, value, xors, iparity)
subroutine reductions
    use job
    integer :: pe, i
    BITWISE(integer(4), (pe + 5), shmem_int4_and_to_all, shmem_int4_or_to_all, shmem_int4_xor_to_all)
    BITWISE(integer(8), (pe + 5_8), shmem_int8_and_to_all, shmem_int8_or_to_all, shmem_int8_xor_to_all)
    ORDERED(integer(4), (pe - 1), shmem_int4_max_to_all, shmem_int4_min_to_all)
    ORDERED(integer(8), (pe - 1_8), shmem_int8_max_to_all, shmem_int8_min_to_all)
    ORDERED(real(4), (pe - 0.5), shmem_real4_max_to_all, shmem_real4_min_to_all)
    ORDERED(real(8), (pe - 0.5_8), shmem_real8_max_to_all, shmem_real8_min_to_all)
    ORDERED(real(16), (pe - 0.5_16), shmem_real16_max_to_all, shmem_real16_min_to_all)
    ARITHMETIC(integer(4), (pe - 3), shmem_int4_sum_to_all, shmem_int4_prod_to_all)
    ARITHMETIC(integer(8), (pe - 3_8), shmem_int8_sum_to_all, shmem_int8_prod_to_all)
    ARITHMETIC(real(4), (pe + 0.5), shmem_real4_sum_to_all, shmem_real4_prod_to_all)
    ARITHMETIC(real(8), (pe + 0.5_8), shmem_real8_sum_to_all, shmem_real8_prod_to_all)
    ARITHMETIC(real(16), (pe + 0.5_16**100), shmem_real16_sum_to_all, shmem_real16_prod_to_all)
    ARITHMETIC(complex(4), cmplx(pe, 3, 4), shmem_comp4_sum_to_all, shmem_comp4_prod_to_all)
    ARITHMETIC(complex(8), cmplx(pe, 3, 8), shmem_comp8_sum_to_all, shmem_comp8_prod_to_all)
end subroutine

subroutine heap
    use job
    integer :: words(*), status, seen
    integer(8) :: first, other, wrong
    pointer (address, words)
    call shpalloc(address, 0, status, 0); CHECK(status == -1)
    call shpalloc(address, 2**30, status, 0); CHECK(status == -2)
    call shpalloc(address, 100, status, 1); CHECK(status == 0)
    call shpalloc(other, 100, status, 1); CHECK(other - address >= 400)
    first = address
    words(:100) = me

    call shpclmove(address, -1, status, 0); CHECK(status == -1)
    call shpclmove(address, 2**30, status, 0); CHECK(status == -2 .and. address == first)
    call shpclmove(address, 90, status, 1); CHECK(status == 0 .and. address == first)
    call shpclmove(address, 1000, status, 1); CHECK(status == 1 .and. address /= first)
    call shmem_integer_get(seen, words(90), 1, right); CHECK(seen == right)

    wrong = loc(lock)
    call shpclmove(wrong, 1, status, 0); CHECK(status == -3)
    call shpdeallc(wrong, status, 0); CHECK(status == -3)
    call shpclmove(first, 1, status, 0); CHECK(status == -4)
    call shpdeallc(first, status, 0); CHECK(status == -4)
    wrong = address + 4
    call shpclmove(wrong, 1, status, 0); CHECK(status == -5)
    call shpdeallc(wrong, status, 0); CHECK(status == -5)
    call shpdeallc(address, status, 1); CHECK(status == 0)
    call shpdeallc(other, status, 1)
end subroutine

subroutine queries
    use job
    logical, external :: shmem_pe_accessible, shmem_addr_accessible
    integer(8), external :: shmem_ptr
    integer :: major, minor, local
    character(len=SHMEM_MAX_NAME_LEN) :: name
    CHECK(my_pe() == me .and. num_pes() == npes)
    CHECK(shmem_pe_accessible(right) .and. .not. shmem_pe_accessible(npes))
    CHECK(shmem_addr_accessible(lock, right) .and. .not. shmem_addr_accessible(local, right))
    CHECK(shmem_ptr(lock, me) == loc(lock))
    call shmem_info_get_version(major, minor)
    CHECK(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION)
    name = repeat('x', len(name))
    call shmem_info_get_name(name(:3)); CHECK(name(:4) == 'Isox')
    call shmem_info_get_name(name); CHECK(name == SHMEM_VENDOR_STRING)
    call shmem_clear_cache_inv
    call shmem_set_cache_inv
    call shmem_clear_cache_line_inv(lock)
    call shmem_set_cache_line_inv(lock)
    call shmem_udcflush
    call shmem_udcflush_line(lock)
end subroutine

program fortran
    use job
    character(len=20) :: mistake
    integer(8) :: address = 0
    integer :: status
    call shmem_init
    call start_pes(0)
    me = shmem_my_pe()
    npes = shmem_n_pes()
    right = mod(me + 1, npes)
    left = mod(me + npes - 1, npes)
    call get_command_argument(1, mistake)
    select case (mistake)
    case ('count')
        call shmem_integer_put(lock, lock, -2, 0)
    case ('set_twice')
        call shmem_set_lock(lock)
        call shmem_set_lock(lock)
    case ('clear')
        call shmem_clear_lock(lock)
    case ('length')
        call shpalloc(address, 0, status, 1)
    case ('block')
        call shpdeallc(address, status, 1)
    case ('tickets')
        call locks(40000) ! their numbers wrap twice
    case default
        call queries
        call puts_and_gets
        call atomics_and_waits
        call locks(30)
        call data_collectives
        call reductions
        call heap
        if (me == 0) print '(a)', 'all passed'
    end select
    call shmem_finalize
end program
