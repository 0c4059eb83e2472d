/**
 * Messages without a connection: datagrams, multicast and acknowledged signals. This package
 * implements their public interfaces on the ports of {@link io.penstock.verbs.internal.ud}. It
 * shares core's progress loop and pending queue, and is the only one here that may use core's
 * internal packages.
 */
@NullMarked
package io.penstock.verbs.internal.datagram;

import org.jspecify.annotations.NullMarked;
