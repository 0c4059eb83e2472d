package io.penstock.spi.os;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;

/** Linux's error numbers, and how a failed call reads in a message. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int ESRCH = 3;
  public static final int EINTR = 4;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EFAULT = 14;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int ENOSYS = 38;
  public static final int ECONNABORTED = 103;
  public static final int ENOTCONN = 107;
  public static final int EINPROGRESS = 115;

  private Errno() {}

  /** Returns the constant's name, such as {@code ENOMEM}. */
  public static String name(int errno) {
    return switch (errno) {
      case EPERM -> "EPERM";
      case 2 -> "ENOENT";
      case ESRCH -> "ESRCH";
      case EINTR -> "EINTR";
      case 5 -> "EIO";
      case 9 -> "EBADF";
      case EAGAIN -> "EAGAIN";
      case ENOMEM -> "ENOMEM";
      case 13 -> "EACCES";
      case EFAULT -> "EFAULT";
      case 16 -> "EBUSY";
      case 19 -> "ENODEV";
      case 20 -> "ENOTDIR";
      case EINVAL -> "EINVAL";
      case ENFILE -> "ENFILE";
      case EMFILE -> "EMFILE";
      case 28 -> "ENOSPC";
      case 30 -> "EROFS";
      case 32 -> "EPIPE";
      case ENOSYS -> "ENOSYS";
      case 95 -> "EOPNOTSUPP";
      case 97 -> "EAFNOSUPPORT";
      case 98 -> "EADDRINUSE";
      case 99 -> "EADDRNOTAVAIL";
      case 101 -> "ENETUNREACH";
      case ECONNABORTED -> "ECONNABORTED";
      case 104 -> "ECONNRESET";
      case ENOTCONN -> "ENOTCONN";
      case 110 -> "ETIMEDOUT";
      case 111 -> "ECONNREFUSED";
      case 113 -> "EHOSTUNREACH";
      default -> "errno " + errno;
    };
  }

  /** Returns the call, the errno and its text. */
  public static String describe(String call, int errno) {
    return call + " failed with " + name(errno) + " (" + Natives.libc().strerror(errno) + ")";
  }

  /** Returns the failure of the native call that this thread has just made. */
  public static PenstockException failure(Reason reason, String call) {
    return failure(reason, call, Natives.errno());
  }

  /** Returns a call's failure. A lack of memory or descriptors overrides the reason. */
  public static PenstockException failure(Reason reason, String call, int errno) {
    String text = describe(call, errno);
    if (errno == EMFILE || errno == ENFILE) {
      return new PenstockException(
          Reason.OUT_OF_RESOURCES, text + "; raise the limit on open files with `ulimit -n`");
    }
    return new PenstockException(errno == ENOMEM ? Reason.OUT_OF_RESOURCES : reason, text);
  }
}
