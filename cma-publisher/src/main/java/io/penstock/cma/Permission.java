package io.penstock.cma;

import io.penstock.spi.os.Entropy;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether the kernel lets this process reach another's memory, and if not, what would
 * help.
 */
final class Permission {
  private static final int PR_SET_PTRACER = 0x59616d61;
  private static final long PR_SET_PTRACER_ANY = -1;

  /**
   * A random word for peers to read, and then a word for them to write. It lives as long as the
   * JVM.
   */
  private static final ByteBuffer TOKEN =
      Natives.scratch(2 * Long.BYTES).putLong(0, Entropy.nextLong());

  private final String yamaScope = readYamaScope();

  private static String readYamaScope() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/yama/ptrace_scope")).strip();
    } catch (IOException e) {
      return "0";
    }
  }

  /**
   * Opens the process to its user's others. The kernel has one slot, so it cannot name each peer.
   */
  static void allowPtrace() {
    // It fails where there is no Yama, and then nothing needs allowing.
    Natives.libc().prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  }

  static long tokenAddress() {
    return Natives.address(TOKEN);
  }

  static long token() {
    return TOKEN.getLong(0);
  }

  /**
   * Reads a process's token and writes beside it. Returns null if both worked, and else why not.
   */
  @Nullable String probe(int pid, long address, long expected) {
    if (pid == 0) {
      return "the peer is in a pid namespace that this process cannot see; share one (shareProcessNamespace in a pod), or use shared() regions";
    }
    ByteBuffer found = Natives.scratch(Long.BYTES);
    VectorBatch batch = new VectorBatch(pid, 1);
    batch.addLocal(Natives.address(found), Long.BYTES);
    batch.addRemote(address, Long.BYTES);
    int errno = batch.run(false);
    if (errno != 0) {
      return explain(false, errno);
    }
    // Checked before the write, so that the probe never writes into a process that is not the peer.
    if (found.getLong(0) != expected) {
      return "process "
          + pid
          + ", at the other end of the socket, is not the peer; connect without a proxy";
    }
    batch.addLocal(Natives.address(found), Long.BYTES);
    batch.addRemote(address + Long.BYTES, Long.BYTES);
    try {
      errno = batch.run(true);
    } finally {
      Reference.reachabilityFence(found);
    }
    return errno == 0 ? null : explain(true, errno);
  }

  private String explain(boolean write, int errno) {
    String remedy;
    if (errno == Errno.EPERM && yamaScope.equals("1")) {
      remedy =
          "Yama's ptrace scope is 1, so call allowPtrace() on the peer's builder, or set kernel.yama.ptrace_scope=0";
    } else if (errno == Errno.EPERM && !yamaScope.equals("0")) {
      remedy = "Yama's ptrace scope is " + yamaScope + ", so lower kernel.yama.ptrace_scope";
    } else {
      remedy =
          "a seccomp filter or security policy probably denies it, so allow process_vm_readv and process_vm_writev (--cap-add SYS_PTRACE under Docker)";
    }
    return Errno.describe(VectorBatch.callName(write), errno)
        + "; "
        + remedy
        + ", or use shared() regions";
  }

  /** Says how put and get will work, as far as can be known without a peer. */
  String describe() {
    String denied = probe((int) ProcessHandle.current().pid(), tokenAddress(), token());
    if (denied != null) {
      return "relayed: " + denied;
    }
    return switch (yamaScope) {
      case "0" -> "cross-memory attach";
      case "1" ->
          "cross-memory attach to a child or to a peer with allowPtrace(), else relayed (Yama scope 1)";
      default -> "relayed without CAP_SYS_PTRACE (Yama scope " + yamaScope + ")";
    };
  }
}
