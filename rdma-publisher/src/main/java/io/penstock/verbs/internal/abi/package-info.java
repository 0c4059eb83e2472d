/**
 * The binary interface of libibverbs and librdmacm: their calls, and one class for each struct.
 *
 * <p>Every {@code int} constant here is compared with the C headers by a test, which goes by its
 * name. In a class marked {@link io.penstock.verbs.internal.abi.Layout}, {@code SIZE} is the
 * struct's size and any other name is a member's offset, with {@code __} for a dot. Names that
 * start with {@code IBV_} or {@code RDMA_} are C's own, and an enum's ordinals are its C values.
 */
@NullMarked
package io.penstock.verbs.internal.abi;

import org.jspecify.annotations.NullMarked;
