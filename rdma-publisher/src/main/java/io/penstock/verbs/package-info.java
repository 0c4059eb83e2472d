/**
 * RDMA through libibverbs and librdmacm: the {@code verbs} transport, which a node finds by itself,
 * and messages that need no connection.
 *
 * <p>The interfaces are implemented by the library alone, and may gain methods.
 */
@NullMarked
package io.penstock.verbs;

import org.jspecify.annotations.NullMarked;
