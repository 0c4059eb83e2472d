package io.penstock.spi;

import org.jspecify.annotations.Nullable;

/**
 * What a {@link Link} can do.
 *
 * @param maxPacket the longest packet, the same at both ends: a multiple of 8, from 2 KiB to 1 MiB
 * @param maxShort the most bytes that go inline
 * @param maxTransfer the most bytes of one transfer
 * @param maxGather the most local pieces of one transfer or gathered packet
 * @param minGatheredPacket the fewest bytes for which a gathered commit beats copying; {@link
 *     Integer#MAX_VALUE} if the link has none
 * @param relayReason why this side cannot put and get, with the remedy; null if it can
 * @param writesPassReads whether a put may take effect before an earlier get or atomic has read.
 *     Gets and atomics always keep their order.
 * @param atomics which atomics the link has
 */
public record LinkLimits(
    int maxPacket,
    int maxShort,
    int maxTransfer,
    int maxGather,
    int minGatheredPacket,
    @Nullable String relayReason,
    boolean writesPassReads,
    Atomics atomics) {
  /** What a link's atomics are atomic against. */
  public enum Atomics {
    /** It has none. */
    NONE,
    /** Only others of the target's device. */
    DEVICE,
    /** The target's CPUs too. */
    GLOBAL
  }
}
