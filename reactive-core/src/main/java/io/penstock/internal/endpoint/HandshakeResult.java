package io.penstock.internal.endpoint;

import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.spi.Link;

/**
 * What the handshake found.
 *
 * @param link the link, not yet started
 * @param transport its transport's name
 * @param connectionLimits the peer's limits
 * @param connector whether this side connected
 * @param address where the peer is, for logs
 * @param passedOver why better transports were not used; empty if there were none
 */
public record HandshakeResult(
    Link link,
    String transport,
    ConnectionLimits connectionLimits,
    boolean connector,
    String address,
    String passedOver) {}
