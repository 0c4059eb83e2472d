/**
 * RDMA through libibverbs and librdmacm: the {@code verbs} transport, which a node finds by itself,
 * and messages that need no connection.
 */
@NullMarked
package io.penstock.verbs;

import org.jspecify.annotations.NullMarked;
