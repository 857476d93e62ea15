cmake_minimum_required(VERSION 3.13)
project(which C)

find_package(MPI REQUIRED)
find_package(Isomer ${WANT} REQUIRED)

# MPI comes first on purpose: Open MPI's include folder has a shmem.h too.
add_executable(which which.c)
target_link_libraries(which MPI::MPI_C Isomer::shmem)
install(TARGETS which)
message(STATUS "launcher ${Isomer_OSHRUN}")
