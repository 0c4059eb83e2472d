package io.penstock.verbs.internal.abi;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import jnr.ffi.LibraryLoader;
import org.jspecify.annotations.Nullable;

/** Loads the two libraries once, and keeps the reason if it cannot. */
public final class Libraries {
  private static final @Nullable String PROBLEM = probe();

  private Libraries() {}

  /** Holds what must not be touched before the probe. */
  private static final class Loaded {
    static volatile LibIbverbs verbs = load(LibIbverbs.class, "libibverbs.so.1");
    static volatile LibRdmacm cm = load(LibRdmacm.class, "librdmacm.so.1");

    private static <T> T load(Class<T> calls, String file) {
      return LibraryLoader.create(calls).failImmediately().load(file);
    }
  }

  private static @Nullable String probe() {
    try {
      requireNonNull(Loaded.verbs);
      return null;
    } catch (LinkageError e) {
      return "cannot load libibverbs.so.1 and librdmacm.so.1 ("
          + e.toString().lines().findFirst().orElse("")
          + "); install rdma-core, which on Debian is ibverbs-providers and librdmacm1";
    }
  }

  /** Throws, with cause and remedy, unless both are loaded. */
  public static void require() {
    if (PROBLEM != null) {
      throw new PenstockException(Reason.TRANSPORT_UNAVAILABLE, PROBLEM);
    }
  }

  public static LibIbverbs verbs() {
    return Loaded.verbs;
  }

  public static LibRdmacm cm() {
    return Loaded.cm;
  }

  /** Sends all later calls elsewhere, so that a test can make one device behave like another. */
  public static void replace(LibIbverbs verbs, LibRdmacm cm) {
    Loaded.verbs = verbs;
    Loaded.cm = cm;
  }
}
