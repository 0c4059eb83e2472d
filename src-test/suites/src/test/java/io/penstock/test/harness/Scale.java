package io.penstock.test.harness;

import java.time.Duration;

/** The size of the tests, which system properties adapt to the machine. */
public final class Scale {
  public static final int KIB = 1 << 10;
  public static final int MIB = 1 << 20;
  public static final long GIB = 1L << 30;

  /** Whether this is an emulated guest: small sizes, no spinning, long time-outs. */
  public static final boolean SLOW = Boolean.getBoolean("penstock.test.slow");

  /** Whether this is {@code ./check --long}, in which tests repeat themselves more. */
  public static final boolean LONG = Boolean.getBoolean("penstock.test.long");

  /** The address of this host that nodes listen on. */
  public static final String HOST = System.getProperty("penstock.test.host", "127.0.0.1");

  /** The deadline of every wait. Only a failing test reaches it. */
  public static final Duration TIMEOUT =
      Duration.ofSeconds(Long.getLong("penstock.test.timeout", SLOW ? 120 : 40));

  private Scale() {}

  public static int of(int normal, int slow) {
    return SLOW ? slow : normal;
  }

  /** Returns how often to repeat something: more often in the long check. */
  public static int repeats(int usual, int inTheLongCheck) {
    return LONG ? inTheLongCheck : usual;
  }

  /** Returns {@link #HOST} with a port for the kernel to pick. */
  public static String anyPort() {
    return (HOST.contains(":") ? "[" + HOST + "]" : HOST) + ":0";
  }
}
