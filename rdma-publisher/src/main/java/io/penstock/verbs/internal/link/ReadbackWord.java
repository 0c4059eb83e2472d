package io.penstock.verbs.internal.link;

import io.penstock.spi.Registrar.Access;
import io.penstock.spi.Registration;
import io.penstock.spi.os.Mapping;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.Teardown;
import java.util.Set;

/**
 * Eight bytes of zeros at each end of a link, which the other end reads into its own after puts. A
 * card may acknowledge a write that is still on its way to memory, but it cannot answer a read
 * before that has arrived. An empty read would not do, because the card need not touch memory for
 * it.
 */
record ReadbackWord(long address, int localKey, int remoteKey) {
  /** Maps and registers a word, which the teardown frees. */
  static ReadbackWord allocate(ProtectionDomain domain, Teardown teardown) {
    Mapping page = teardown.open(() -> Mapping.anonymous(Long.BYTES), Mapping::unmap);
    Set<Access> access = Set.of(Access.LOCAL_WRITE, Access.REMOTE_READ);
    Registration keys =
        teardown.open(
            () -> domain.register(page.address(), Long.BYTES, access), Registration::close);
    return new ReadbackWord(page.address(), keys.localKey(), keys.remoteKey());
  }
}
