package io.penstock.samples.webflux.protocol;

import io.penstock.Decoder;
import io.penstock.Encoder;

/**
 * One event, which is encoded straight into the transport's buffer.
 *
 * @param sequence counts from 0 for each client
 * @param time when the engine made it, in milliseconds since 1970
 */
public record Tick(long sequence, long time) {
  /** The stream of ticks. Its opening message is their rate, for each second. */
  public static final String ROUTE = "ticks";

  /** Reads a tick. */
  public static final Decoder<Tick> DECODER = from -> new Tick(from.getLong(0), from.getLong(8));

  /** Writes a tick. */
  public static final Encoder<Tick> ENCODER =
      Encoder.fixed(
          16,
          (tick, into) -> {
            into.putLong(0, tick.sequence());
            into.putLong(8, tick.time());
          });

  /** Reads the opening message. */
  public static final Decoder<Integer> RATE_DECODER = from -> from.getInt(0);

  /** Writes the opening message. */
  public static final Encoder<Integer> RATE_ENCODER =
      Encoder.fixed(4, (rate, into) -> into.putInt(0, rate));
}
