package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sizes;
import io.penstock.verbs.internal.abi.Block;

/** Explains failures that the limit on pinned memory causes. */
public final class LockedMemory {
  private static final int RLIMIT_MEMLOCK = 8;
  private static final int EFAULT = 14;
  private static final int EOPNOTSUPP = 95;

  private LockedMemory() {}

  /** Returns the limit as people read it. */
  public static String limit() {
    Block limits = new Block(2 * Long.BYTES);
    if (Natives.libc().getrlimit(RLIMIT_MEMLOCK, limits.address()) < 0) {
      return "unknown";
    }
    return limits.pointer() < 0 ? "unlimited" : Sizes.format(limits.pointer());
  }

  /** Returns the failure of a call that pins memory. At a limit of 0 the kernel says EPERM. */
  static PenstockException failure(String action, String call, int errno) {
    String text = "cannot " + action + ": ";
    if (call.equals("ibv_reg_mr") && (errno == EFAULT || errno == EOPNOTSUPP)) {
      return new PenstockException(
          Reason.UNSUPPORTED,
          text
              + Errno.describe(call, errno)
              + ". The kernel will not pin this memory, as happens with mapped files; copy it"
              + " into an allocated region.");
    }
    if (errno != Errno.ENOMEM && errno != Errno.EPERM) {
      PenstockException cause = Errno.failure(Reason.TRANSPORT_ERROR, call, errno);
      return new PenstockException(cause.reason(), text + cause.getMessage());
    }
    String limit = limit();
    String remedy =
        limit.equals("unlimited")
            ? ", so the host or the device has run out; register less, or close endpoints"
            : "; raise it with `ulimit -l`, or `--ulimit memlock=-1` under Docker";
    return new PenstockException(
        Reason.OUT_OF_RESOURCES,
        text
            + call
            + " failed with "
            + Errno.name(errno)
            + ". The locked-memory limit is "
            + limit
            + remedy
            + ".");
  }
}
