package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.Libraries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The process's RDMA devices. librdmacm opens each once for the whole process, and closes it when
 * nobody holds it; the list that first shows a device is therefore kept for good.
 */
public final class Devices {
  private static final Path KERNEL_LIST = Path.of("/sys/class/infiniband_verbs");
  private static final Map<Long, Device> BY_CONTEXT = new HashMap<>();

  private Devices() {}

  /** Returns at least one device, or throws with the cause and remedy. */
  public static List<Device> require() {
    if (!kernelHasDevice()) {
      throw unavailable(
          "no RDMA device is listed in "
              + KERNEL_LIST
              + "; load the card's driver and ib_uverbs, or add a software device with"
              + " `rdma link add rxe0 type rxe netdev INTERFACE`");
    }
    Natives.require();
    Libraries.require();
    requireSafeFork();
    List<Device> devices = list();
    if (devices.isEmpty()) {
      throw unavailable(
          "the kernel has an RDMA device, but librdmacm can open none; install the card's provider"
              + " (ibverbs-providers on Debian), load rdma_ucm, and give this process access to"
              + " /dev/infiniband");
    }
    return devices;
  }

  /** Returns the device of a context that librdmacm handed out. */
  public static synchronized Device of(long context) {
    if (!BY_CONTEXT.containsKey(context)) {
      list();
    }
    Device device = BY_CONTEXT.get(context);
    if (device == null) {
      throw unavailable("the RDMA device has been removed");
    }
    return device;
  }

  /** Returns the devices that are present now. */
  public static synchronized List<Device> list() {
    List<Device> devices = new ArrayList<>();
    long list = Libraries.cm().rdma_get_devices(0);
    if (list == 0) {
      return devices;
    }
    int known = BY_CONTEXT.size();
    for (long at = list; Block.pointerAt(at) != 0; at += Long.BYTES) {
      devices.add(BY_CONTEXT.computeIfAbsent(Block.pointerAt(at), Device::new));
    }
    if (BY_CONTEXT.size() == known) {
      Libraries.cm().rdma_free_devices(list);
    }
    return devices;
  }

  /** Spares hosts without a device the time that loading the libraries takes. */
  private static boolean kernelHasDevice() {
    try (Stream<Path> entries = Files.list(KERNEL_LIST)) {
      return entries.anyMatch(entry -> entry.getFileName().toString().startsWith("uverbs"));
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * A JVM starts children with posix_spawn or vfork, which copy no page tables and so cannot part a
   * process from its pinned pages. A real fork can, on kernels that do not copy such pages at once.
   * ibv_fork_init is no cure: it hides whole pages from the child, and a registered buffer may
   * share its pages with malloc data that the child needs before it execs.
   */
  private static void requireSafeFork() {
    if ("FORK".equalsIgnoreCase(System.getProperty("jdk.lang.Process.launchMechanism"))
        && !survivesFork()) {
      throw unavailable(
          "with jdk.lang.Process.launchMechanism=FORK, starting a child process would corrupt"
              + " registered memory on this kernel; remove that setting");
    }
  }

  private static boolean survivesFork() {
    try {
      return Libraries.verbs().ibv_is_fork_initialized() != Constants.IBV_FORK_DISABLED;
    } catch (UnsatisfiedLinkError olderLibrary) {
      return false;
    }
  }

  private static PenstockException unavailable(String message) {
    return new PenstockException(Reason.TRANSPORT_UNAVAILABLE, message);
  }
}
