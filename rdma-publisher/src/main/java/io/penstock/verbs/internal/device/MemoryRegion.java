package io.penstock.verbs.internal.device;

import io.penstock.spi.Registration;
import io.penstock.verbs.internal.abi.IbvMr;
import io.penstock.verbs.internal.abi.Libraries;
import java.util.concurrent.atomic.AtomicBoolean;

/** Owns one registration. */
final class MemoryRegion implements Registration {
  private final ProtectionDomain domain;
  private final long handle;
  private final int localKey;
  private final int remoteKey;
  private final AtomicBoolean closed = new AtomicBoolean();

  MemoryRegion(ProtectionDomain domain, long handle) {
    this.domain = domain;
    this.handle = handle;
    localKey = IbvMr.localKey(handle);
    remoteKey = IbvMr.remoteKey(handle);
  }

  @Override
  public int localKey() {
    return localKey;
  }

  @Override
  public int remoteKey() {
    return remoteKey;
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      Libraries.verbs().ibv_dereg_mr(handle);
      domain.release();
    }
  }
}
