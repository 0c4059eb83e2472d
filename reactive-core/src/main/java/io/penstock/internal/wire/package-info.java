/** The wire format after the handshake: frames, and how they are packed into a link's packets. */
@NullMarked
package io.penstock.internal.wire;

import org.jspecify.annotations.NullMarked;
