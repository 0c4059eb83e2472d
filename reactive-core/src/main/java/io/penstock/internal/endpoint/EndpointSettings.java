package io.penstock.internal.endpoint;

import io.penstock.internal.flow.FlowLimits;
import io.penstock.internal.stream.Routes;
import io.penstock.internal.wire.Terms;
import java.time.Duration;

/**
 * The node's settings that concern an endpoint.
 *
 * @param terms what the peer is told and held to
 * @param limits the bounds of the queues
 * @param sendQueueDepth how many transfers may be posted
 * @param streamMemory the sum of all stream windows
 * @param drainTimeout how long a graceful close drains
 * @param routes the handlers
 */
public record EndpointSettings(
    Terms terms,
    FlowLimits limits,
    int sendQueueDepth,
    long streamMemory,
    Duration drainTimeout,
    Routes routes) {}
