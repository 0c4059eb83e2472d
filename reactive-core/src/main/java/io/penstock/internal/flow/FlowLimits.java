package io.penstock.internal.flow;

/**
 * The bounds of one endpoint's queues.
 *
 * @param maxPendingOperations how many operations may wait
 * @param maxPendingBytes how much copied data may wait
 * @param completionQueueDepth how many operations each completion queue has unfinished or unread
 */
public record FlowLimits(
    int maxPendingOperations, long maxPendingBytes, int completionQueueDepth) {}
