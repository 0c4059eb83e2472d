package io.penstock.test.harness;

import java.lang.ref.Reference;
import java.util.function.Supplier;
import jnr.ffi.LastError;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;

/** Has the kernel deny {@code process_vm_readv} and {@code process_vm_writev}, as Docker did. */
public final class Seccomp {
  private static final int PR_SET_SECCOMP = 22;
  private static final int PR_SET_NO_NEW_PRIVS = 38;
  private static final int MODE_FILTER = 2;
  private static final int LOAD_WORD = 0x20;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int RETURN = 0x06;
  private static final int ALLOW = 0x7fff0000;
  private static final int FAIL_WITH_EPERM = 0x00050001;
  private static final int READV = System.getProperty("os.arch").equals("aarch64") ? 270 : 310;
  private static final int WRITEV = READV + 1;

  /** The one call that this needs. */
  public interface Prctl {
    int prctl(int option, long second, long third, long fourth, long fifth);
  }

  private static final Prctl LIBC = LibraryLoader.create(Prctl.class).load("libc.so.6");

  private Seccomp() {}

  /**
   * Runs an action on a new thread that is denied cross-memory attach. The threads that it starts
   * inherit the filter, and the rest of the process stays free of it.
   */
  public static <T> T withoutCma(Supplier<T> action) {
    return Waits.result(
        Waits.inNewThread(
            () -> {
              filterThisThread();
              return action.get();
            }));
  }

  private static void filterThisThread() {
    long[] program = {
      instruction(LOAD_WORD, 0, 0),
      instruction(JUMP_IF_EQUAL, 2, READV),
      instruction(JUMP_IF_EQUAL, 1, WRITEV),
      instruction(RETURN, 0, ALLOW),
      instruction(RETURN, 0, FAIL_WITH_EPERM)
    };
    jnr.ffi.Runtime runtime = jnr.ffi.Runtime.getRuntime(LIBC);
    // A struct sock_fprog, followed by the instructions that it points to.
    Pointer memory = runtime.getMemoryManager().allocateDirect(16 + 8 * program.length);
    memory.putLongLong(0, program.length);
    memory.putLongLong(8, memory.address() + 16);
    memory.put(16, program, 0, program.length);
    try {
      if (LIBC.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
          || LIBC.prctl(PR_SET_SECCOMP, MODE_FILTER, memory.address(), 0, 0) != 0) {
        throw new AssertionError("no seccomp filter: errno " + LastError.getLastError(runtime));
      }
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  private static long instruction(int code, int skipIfTrue, int operand) {
    return code | (long) skipIfTrue << 16 | (long) operand << 32;
  }
}
