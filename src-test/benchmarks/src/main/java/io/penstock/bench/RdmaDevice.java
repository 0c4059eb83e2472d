package io.penstock.bench;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * An RDMA device with an IPv4 address.
 *
 * @param isSoftware whether it is Soft-RoCE or Soft-iWARP, whose timings say nothing about cards
 */
record RdmaDevice(String name, String address, boolean isSoftware) {
  private static final Path DEVICES = Path.of("/sys/class/infiniband");

  /** Returns a device of this host, a card if there is one. */
  static Optional<RdmaDevice> find() {
    return names(DEVICES).stream()
        .flatMap(name -> describe(name).stream())
        .min(Comparator.comparing(RdmaDevice::isSoftware));
  }

  private static Optional<RdmaDevice> describe(String name) {
    Path device = DEVICES.resolve(name);
    try {
      List<String> interfaces = new ArrayList<>(names(device.resolve("device/net")));
      Path parent = device.resolve("parent");
      boolean isSoftware = Files.exists(parent);
      if (isSoftware) {
        interfaces.add(Files.readString(parent).strip());
      }
      for (String candidate : interfaces) {
        NetworkInterface found = NetworkInterface.getByName(candidate);
        if (found != null && found.isUp()) {
          for (InetAddress address : Collections.list(found.getInetAddresses())) {
            if (address instanceof Inet4Address) {
              return Optional.of(new RdmaDevice(name, address.getHostAddress(), isSoftware));
            }
          }
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> names(Path directory) {
    String[] names = new File(directory.toString()).list();
    return names == null ? List.of() : Arrays.stream(names).sorted().toList();
  }
}
