package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sizes;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvDevice;
import io.penstock.verbs.internal.abi.Libraries;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Owns a protection domain, which lives until its creator, each queue pair and each registration
 * have released it. Thread-safe.
 */
public final class ProtectionDomain implements Registrar {
  /** The most memory that a progress thread pins itself, page by page. */
  private static final long MAX_PINNED_AT_ONCE = 8 << 20;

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

  synchronized ProtectionDomain retain() {
    if (users == 0) {
      throw new PenstockException(Reason.CLOSED, "the node has closed " + device.name());
    }
    users++;
    return this;
  }

  public synchronized void release() {
    if (--users == 0) {
      Libraries.verbs().ibv_dealloc_pd(handle);
    }
  }

  @Override
  public @Nullable Executor backgroundFor(long length) {
    return length > MAX_PINNED_AT_ONCE ? Workers.PINNING : null;
  }

  @Override
  public Registration register(long address, long length, Set<Access> access) {
    int flags = flags(access);
    if (device.protocol() != IbvDevice.Protocol.IWARP
        || !access.contains(Access.LOCAL_WRITE)
        || access.contains(Access.REMOTE_WRITE)) {
      return pin(address, length, flags);
    }
    // iWARP delivers a read's data as a write by the peer. If peers get a key, it must not carry
    // that right, so the memory is registered twice.
    Registration local =
        pin(address, length, Constants.IBV_ACCESS_LOCAL_WRITE | Constants.IBV_ACCESS_REMOTE_WRITE);
    if (!access.contains(Access.REMOTE_READ)) {
      return local;
    }
    try {
      return new TwoKeys(local, pin(address, length, flags));
    } catch (RuntimeException | Error e) {
      local.close();
      throw e;
    }
  }

  private record TwoKeys(Registration local, Registration remote) implements Registration {
    @Override
    public int localKey() {
      return local.localKey();
    }

    @Override
    public int remoteKey() {
      return remote.remoteKey();
    }

    @Override
    public void close() {
      remote.close();
      local.close();
    }
  }

  /** Registers a range with these {@code IBV_ACCESS} flags, of which relaxed ordering is a wish. */
  Registration pin(long address, long length, int flags) {
    retain();
    long mr = Libraries.verbs().ibv_reg_mr(handle, address, length, flags);
    int strict = flags & ~Constants.IBV_ACCESS_RELAXED_ORDERING;
    if (mr == 0 && strict != flags && Natives.errno() == Errno.EINVAL) {
      // An old libibverbs passes the flag on to a kernel that does not know it.
      mr = Libraries.verbs().ibv_reg_mr(handle, address, length, strict);
    }
    if (mr == 0) {
      int errno = Natives.errno();
      release();
      throw LockedMemory.failure(
          "register " + Sizes.format(length) + " with " + device.name(), "ibv_reg_mr", errno);
    }
    try {
      return new MemoryRegion(this, mr);
    } catch (OutOfMemoryError e) {
      Libraries.verbs().ibv_dereg_mr(mr);
      release();
      throw e;
    }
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
            case ANY_ORDER -> Constants.IBV_ACCESS_RELAXED_ORDERING;
            case REMOTE_ATOMIC ->
                device.limits().atomics() == LinkLimits.Atomics.NONE
                    ? 0
                    : Constants.IBV_ACCESS_REMOTE_ATOMIC | Constants.IBV_ACCESS_LOCAL_WRITE;
          };
    }
    return flags;
  }
}
