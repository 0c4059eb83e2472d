package io.penstock.internal.memory;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The registrations of one piece of memory, at most one with each device. Thread-safe. */
final class DeviceRegistrations {
  private final Memory memory;
  private final Set<Registrar.Access> access;
  private final Map<Registrar, Registration> made = new ConcurrentHashMap<>(2);
  private final Map<Registrar, PendingRegistration> pending = new HashMap<>(2);

  /** Why no device will ever pin this memory. Other failures may pass, and are not kept. */
  private volatile @Nullable String unpinnable;

  DeviceRegistrations(Memory memory, Set<Registrar.Access> access) {
    this.memory = memory;
    this.access = access;
  }

  /** Returns the registration, which this thread makes if there is none. */
  Registration get(Registrar registrar) {
    Registration known = made.get(registrar);
    if (known != null) {
      return known;
    }
    checkPinnable();
    try {
      return made.computeIfAbsent(registrar, device -> memory.registerWith(device, access));
    } catch (PenstockException e) {
      if (e.reason() == Reason.UNSUPPORTED) {
        unpinnable = e.getMessage();
      }
      throw e;
    }
  }

  private void checkPinnable() {
    String why = unpinnable;
    if (why != null) {
      throw new PenstockException(Reason.UNSUPPORTED, why);
    }
  }

  /** Implements {@link RefCountedMemory#register} for the memory's owner. */
  @Nullable PendingRegistration start(Registrar registrar, RefCountedMemory owner) {
    if (made.containsKey(registrar)) {
      return null;
    }
    checkPinnable();
    Executor background = registrar.backgroundFor(memory.size());
    if (background == null) {
      get(registrar);
      return null;
    }
    synchronized (this) {
      PendingRegistration attempt = pending.get(registrar);
      if (attempt == null) {
        attempt = new PendingRegistration();
        background.execute(() -> run(registrar, owner));
        // The task begins by taking this lock, so it finds both. It counts as a user, because all
        // the others may leave before the device has finished with the memory.
        owner.retainAgain();
        pending.put(registrar, attempt);
      }
      return attempt;
    }
  }

  private void run(Registrar registrar, RefCountedMemory owner) {
    PendingRegistration attempt;
    synchronized (this) {
      attempt = requireNonNull(pending.get(registrar));
    }
    PenstockException failure = null;
    try {
      get(registrar);
    } catch (PenstockException e) {
      failure = e;
    } catch (RuntimeException | Error e) {
      failure = new PenstockException(Reason.TRANSPORT_ERROR, "cannot register memory: " + e, e);
    }
    synchronized (this) {
      pending.remove(registrar);
    }
    owner.release();
    attempt.finish(failure);
  }

  /** Returns where to call {@link #closeAll}, if it takes too long for a progress thread. */
  @Nullable Executor background() {
    return made.isEmpty() ? null : made.keySet().iterator().next().backgroundFor(memory.size());
  }

  void closeAll() {
    made.values().forEach(Registration::close);
    made.clear();
  }
}
