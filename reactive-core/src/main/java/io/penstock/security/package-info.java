/** Who a peer is. The library implements these interfaces, and they may gain methods. */
@NullMarked
package io.penstock.security;

import org.jspecify.annotations.NullMarked;
