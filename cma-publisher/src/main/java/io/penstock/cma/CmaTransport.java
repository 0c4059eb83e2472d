package io.penstock.cma;

import io.penstock.spi.Domain;
import io.penstock.spi.Transport;
import io.penstock.spi.TransportSettings;
import io.penstock.spi.os.MemoryFile;

/**
 * The provider that {@link java.util.ServiceLoader} finds. Like the SPI, it is unstable, and
 * programs do not use it.
 */
public final class CmaTransport implements Transport {
  /** Creates the provider. */
  public CmaTransport() {}

  @Override
  public String name() {
    return "cma";
  }

  @Override
  public boolean isPrivateUnderTls() {
    return true;
  }

  @Override
  public int rank() {
    return 10;
  }

  @Override
  public Domain open(TransportSettings settings) {
    MemoryFile.require();
    if (settings.allowPtrace()) {
      Permission.allowPtrace();
    }
    return new CmaDomain(settings);
  }
}
