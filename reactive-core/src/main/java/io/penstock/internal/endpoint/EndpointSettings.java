package io.penstock.internal.endpoint;

import io.penstock.internal.call.RouteTable;
import io.penstock.internal.send.QueueLimits;
import io.penstock.internal.wire.ConnectionLimits;
import java.time.Duration;

/**
 * The node's settings that concern an endpoint.
 *
 * @param connectionLimits what the peer is told and held to
 * @param queues the bounds of the queues
 * @param sendQueueDepth how many transfers may be posted
 * @param streamMemory the sum of all stream windows
 * @param drainTimeout how long a graceful close drains
 * @param routes the handlers
 */
public record EndpointSettings(
    ConnectionLimits connectionLimits,
    QueueLimits queues,
    int sendQueueDepth,
    long streamMemory,
    Duration drainTimeout,
    RouteTable routes) {}
