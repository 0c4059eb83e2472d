/**
 * Messages without a connection: datagrams, multicast and acknowledged signals. All that is
 * reactive about them is here, over {@link io.penstock.internal.datagram.Ports} that a transport
 * supplies.
 */
@NullMarked
package io.penstock.internal.datagram;

import org.jspecify.annotations.NullMarked;
