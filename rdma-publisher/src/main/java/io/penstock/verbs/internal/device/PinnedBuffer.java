package io.penstock.verbs.internal.device;

import io.penstock.spi.Registration;
import io.penstock.spi.os.Mapping;
import io.penstock.verbs.internal.abi.Constants;
import java.nio.ByteBuffer;

/**
 * Registered memory that no peer can address. It is read only after a completion, so the device may
 * fill it in any order.
 *
 * @param bytes a little-endian view, which must not be touched after the teardown has run
 */
public record PinnedBuffer(ByteBuffer bytes, long address, int localKey) {
  /** Maps and registers memory, which the teardown frees. */
  public static PinnedBuffer allocate(
      ProtectionDomain domain, int size, boolean deviceWrites, Teardown teardown) {
    Mapping mapping = teardown.open(() -> Mapping.anonymous(size), Mapping::unmap);
    int flags =
        Constants.IBV_ACCESS_RELAXED_ORDERING
            | (deviceWrites ? Constants.IBV_ACCESS_LOCAL_WRITE : 0);
    Registration registration =
        teardown.open(() -> domain.pin(mapping.address(), size, flags), Registration::close);
    return new PinnedBuffer(mapping.view(0, size), mapping.address(), registration.localKey());
  }
}
