package io.penstock.verbs;

import io.penstock.spi.Domain;
import io.penstock.spi.Transport;
import io.penstock.spi.TransportSettings;
import io.penstock.verbs.internal.link.VerbsDomain;

/**
 * Provides the {@code verbs} transport to {@link java.util.ServiceLoader}. Like the SPI, it is
 * unstable, and programs do not use it.
 */
public final class VerbsTransport implements Transport {
  /** Creates the provider, without loading anything. */
  public VerbsTransport() {}

  @Override
  public String name() {
    return "verbs";
  }

  @Override
  public int rank() {
    return 20;
  }

  @Override
  public Domain open(TransportSettings settings) {
    return new VerbsDomain(settings);
  }
}
