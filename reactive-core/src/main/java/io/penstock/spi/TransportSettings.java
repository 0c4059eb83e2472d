package io.penstock.spi;

import org.jspecify.annotations.Nullable;

/**
 * The node's settings that concern a transport.
 *
 * @param sendQueueDepth how many requests a link may have posted
 * @param allowPtrace whether the process may be opened to tracing by its user's other processes
 * @param maySpin whether the idle policy lets threads spin
 * @param rdmaDevice the device name or source address to use, or null for any
 * @param rdmaTrafficClass the traffic class of RDMA packets, or null for the system's
 * @param named whether the program named its transports, and so asked for this one
 */
public record TransportSettings(
    int sendQueueDepth,
    boolean allowPtrace,
    boolean maySpin,
    @Nullable String rdmaDevice,
    @Nullable Integer rdmaTrafficClass,
    boolean named) {}
