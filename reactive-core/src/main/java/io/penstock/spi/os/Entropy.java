package io.penstock.spi.os;

import java.security.GeneralSecurityException;
import java.security.SecureRandom;

/** Unguessable numbers from a generator that is seeded once, so that drawing reads no file. */
public final class Entropy {
  private static final SecureRandom RANDOM = seeded();

  private Entropy() {}

  private static SecureRandom seeded() {
    try {
      SecureRandom random = SecureRandom.getInstance("DRBG");
      random.nextBytes(new byte[1]);
      return random;
    } catch (GeneralSecurityException e) {
      return new SecureRandom();
    }
  }

  public static byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  public static long nextLong() {
    return RANDOM.nextLong();
  }
}
