package io.penstock.test.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Library;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;

/** Runs beside the contract tests that {@link ReleasePeerTest} starts, in the same JVMs. */
class LibraryCases {
  static final String EXPECTED_HERE = "penstock.test.library.here";
  static final String EXPECTED_THERE = "penstock.test.library.there";

  @OnEachTransport({Mode.TCP, Mode.VERBS})
  void eachSideHasLoadedTheExpectedLibrary(Rig rig) {
    Peer.Call<String> name = side -> Library.name();

    assertThat(Library.name()).isEqualTo(System.getProperty(EXPECTED_HERE));
    assertThat(rig.ask(name))
        .isEqualTo(rig.useOwnPeer().ask(name))
        .isEqualTo(System.getProperty(EXPECTED_THERE))
        .isNotEqualTo(Library.name());
  }
}
