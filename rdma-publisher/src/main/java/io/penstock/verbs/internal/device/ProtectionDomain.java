package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sizes;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.Libraries;
import java.util.Set;

/**
 * Owns a protection domain, which lives until its creator, each queue pair and each registration
 * have released it. Thread-safe.
 */
public final class ProtectionDomain implements Registrar {
  private final Device device;
  private final long handle;
  private int users = 1;

  public ProtectionDomain(Device device) {
    this.device = device;
    handle = Libraries.verbs().ibv_alloc_pd(device.context().address());
    if (handle == 0) {
      int errno = Natives.errno();
      throw LockedMemory.failure("use " + device.name(), "ibv_alloc_pd", errno);
    }
  }

  public Device device() {
    return device;
  }

  long handle() {
    return handle;
  }

  synchronized void retain() {
    if (users == 0) {
      throw new PenstockException(Reason.CLOSED, "the node has closed " + device.name());
    }
    users++;
  }

  public synchronized void release() {
    if (--users == 0) {
      Libraries.verbs().ibv_dealloc_pd(handle);
    }
  }

  @Override
  public Registration register(long address, long length, Set<Access> access) {
    retain();
    long mr = Libraries.verbs().ibv_reg_mr(handle, address, length, flags(access));
    if (mr == 0) {
      int errno = Natives.errno();
      release();
      throw LockedMemory.failure(
          "register " + Sizes.format(length) + " with " + device.name(), "ibv_reg_mr", errno);
    }
    return new MemoryRegion(this, mr);
  }

  /** Verbs gives a peer the right to write only together with the local one. */
  private int flags(Set<Access> access) {
    int flags = 0;
    for (Access right : access) {
      flags |=
          switch (right) {
            case LOCAL_WRITE -> Constants.IBV_ACCESS_LOCAL_WRITE;
            case REMOTE_READ -> Constants.IBV_ACCESS_REMOTE_READ;
            case REMOTE_WRITE ->
                Constants.IBV_ACCESS_REMOTE_WRITE | Constants.IBV_ACCESS_LOCAL_WRITE;
            case REMOTE_ATOMIC ->
                device.limits().atomics() == LinkLimits.Atomics.NONE
                    ? 0
                    : Constants.IBV_ACCESS_REMOTE_ATOMIC | Constants.IBV_ACCESS_LOCAL_WRITE;
          };
    }
    return flags;
  }
}
