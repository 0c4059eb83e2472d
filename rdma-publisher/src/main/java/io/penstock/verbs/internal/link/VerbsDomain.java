package io.penstock.verbs.internal.link;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Domain;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.TransportSettings;
import io.penstock.verbs.internal.cm.DeviceChoice;
import io.penstock.verbs.internal.device.Device;
import io.penstock.verbs.internal.device.Devices;
import io.penstock.verbs.internal.device.LockedMemory;
import io.penstock.verbs.internal.device.ProtectionDomain;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node's share of the devices: one protection domain on each that it uses. */
public final class VerbsDomain implements Domain {
  private final DeviceChoice choice;
  private final int sendQueueDepth;
  private final @Nullable Integer trafficClass;
  private final PathBans bans = new PathBans(System::nanoTime);
  private final Map<Device, ProtectionDomain> domains = new HashMap<>();
  private boolean closed;

  public VerbsDomain(TransportSettings settings) {
    choice = new DeviceChoice(settings.rdmaDevice(), settings.named());
    trafficClass = settings.rdmaTrafficClass();
    sendQueueDepth = settings.sendQueueDepth();
  }

  @Override
  public Map<String, String> describe() {
    Map<String, String> details = new LinkedHashMap<>();
    Devices.list().stream().filter(choice::allows).forEach(device -> device.describe(details));
    details.put("locked-memory limit", LockedMemory.limit());
    return details;
  }

  @Override
  public LinkSetup begin(SetupChannel channel) {
    return channel.isConnector() ? new ActiveSetup(this, channel) : new PassiveSetup(this, channel);
  }

  public DeviceChoice choice() {
    return choice;
  }

  /** Returns the traffic class that the node was given, if any. */
  public @Nullable Integer trafficClass() {
    return trafficClass;
  }

  PathBans bans() {
    return bans;
  }

  public int sendQueueDepth() {
    return sendQueueDepth;
  }

  public synchronized ProtectionDomain on(Device device) {
    if (closed) {
      throw new PenstockException(Reason.CLOSED, "the node is closed");
    }
    return domains.computeIfAbsent(device, ProtectionDomain::new);
  }

  @Override
  public synchronized void close() {
    closed = true;
    domains.values().forEach(ProtectionDomain::release);
    domains.clear();
  }
}
