# perl landlock.pl ARCHITECTURE LIST COMMAND...: confines this process as the list says, and then becomes the command.

my ($architecture, $list, @command) = @ARGV;
my %CALL = (
  open_tree => 428, move_mount => 429, mount_setattr => 442, create_ruleset => 444, add_rule => 445, restrict => 446,
  $architecture eq "x64" ? (unshare => 272, mount => 165, prctl => 157, capget => 125, capset => 126)
                         : (unshare => 97, mount => 40, prctl => 167, capget => 90, capset => 91),
);
my ($AT_FDCWD, $AT_EMPTY_PATH, $AT_RECURSIVE, $O_PATH) = (-100, 0x1000, 0x8000, 0x200000);

sub fail { print STDERR "Landlock: @_\n"; exit 125 }

sub call {
  my ($name, @arguments) = @_;
  my $result = syscall($CALL{$name}, @arguments);
  fail "$name failed: $!" if $result < 0;
  return $result;
}

sub put {
  my ($path, $text) = @_;
  open(my $file, ">", $path) or fail "$path cannot be written: $!";
  print $file $text;
  close $file or fail "$path cannot be written: $!";
}

sub make_read_only {
  my ($from, $path, $flags) = @_;
  call "mount_setattr", $from, $path, $flags, pack("Q4", 1, 0, 0, 0), 32;
}

sub make_folder {
  my ($path) = @_;
  return if $path eq "" or -d $path;
  make_folder($path =~ s{/[^/]*$}{}r);
  mkdir $path or fail "$path cannot be made: $!";
}

sub enter_namespaces {
  my ($has_own_network) = @_;
  my ($NEWNS, $NEWIPC, $NEWUSER, $NEWNET) = (0x20000, 0x8000000, 0x10000000, 0x40000000);
  my ($user, $group) = ($> + 0, $) + 0);
  call "unshare", $NEWNS | $NEWIPC | ($user ? $NEWUSER : 0) | ($has_own_network ? $NEWNET : 0);
  if ($user) {
    put "/proc/self/setgroups", "deny";
    put "/proc/self/uid_map", "$user $user 1";
    put "/proc/self/gid_map", "$group $group 1";
  }
  my ($MS_REC, $MS_PRIVATE, $SIOCSIFFLAGS, $IFF_UP) = (0x4000, 0x40000, 0x8914, 1);
  call "mount", 0, "/", 0, $MS_REC | $MS_PRIVATE, 0;
  return unless $has_own_network;
  my $request = pack("Z16 s x22", "lo", $IFF_UP);
  socket(my $socket, 2, 2, 0) or fail "there is no network: $!";
  ioctl($socket, $SIOCSIFFLAGS, $request) or fail "the loopback does not start: $!";
}

sub make_mounts {
  my @mounts = @_;
  my $folder = readlink "/proc/self/cwd";
  # The sources are taken first, while they are writable and nothing covers them.
  my ($CLONE, $CLOEXEC, $FROM_DESCRIPTOR) = (1, 0x80000, 4);
  $_->{tree} = call "open_tree", $AT_FDCWD, $_->{source}, $CLONE | $CLOEXEC | $AT_RECURSIVE for grep { $_->{source} } @mounts;
  make_read_only $AT_FDCWD, "/", $AT_RECURSIVE;
  for (@mounts) {
    my ($kind, $path, $tree) = @$_{qw(kind path tree)};
    if (!defined $tree or -d "/proc/self/fd/$tree") { make_folder $path }
    elsif (!-e $path) { make_folder $path =~ s{/[^/]*$}{}r; put $path, "" }
    if (!defined $tree) { call "mount", "tmpfs", $path, "tmpfs", 0, $kind eq "fresh" ? "mode=1777" : "mode=755"; next }
    make_read_only $tree, "", $AT_EMPTY_PATH | $AT_RECURSIVE if $kind eq "read";
    call "move_mount", $tree, "", $AT_FDCWD, $path, $FROM_DESCRIPTOR;
  }
  make_read_only $AT_FDCWD, $_->{path}, 0 for grep { $_->{kind} eq "hidden" } @mounts;
  chdir $folder or fail "$folder cannot be entered: $!";
}

# Root keeps what its ordinary programs need: CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID and NET_BIND_SERVICE.
# With no new privileges, a program that it runs does not get the others back.
sub drop_capabilities {
  my ($header, $sets) = (pack("L2", 0x20080522, 0), "\0" x 24);
  syscall($CALL{capget}, $header, $sets) == 0 or fail "capget failed: $!";
  my $kept = unpack("L", $sets) & ($> ? 0 : 0x4cb);
  call "capset", $header, pack("L6", $kept, $kept, 0, 0, 0, 0);
}

sub restrict {
  my ($readable, $writable) = @_;
  my $abi = syscall($CALL{create_ruleset}, 0, 0, 1);
  fail "this kernel has none that lets a file move between folders. It came with Linux 5.19." if $abi < 2;
  my ($EXECUTE, $WRITE, $READ, $LIST, $MAKE_DEVICE) = (1, 2, 4, 8, 0x840);
  my ($TRUNCATE, $CONNECT) = ($abi >= 3 ? 0x4000 : 0, $abi >= 9 ? 0x10000 : 0);
  my ($all, $of_a_file) = (0x3fff | $TRUNCATE | $CONNECT, $EXECUTE | $WRITE | $READ | $TRUNCATE | $CONNECT);
  # Signals and abstract sockets reach only what is confined with it.
  my $ruleset = call "create_ruleset", pack("Q3", $all, 0, $abi >= 6 ? 3 : 0), 24, 0;
  my $allow = sub {
    my ($path, $rights) = @_;
    sysopen(my $handle, $path, $O_PATH) or return;
    call "add_rule", $ruleset, 1, pack("Q l", -d $handle ? $rights : $rights & $of_a_file, fileno $handle), 0;
  };
  $allow->("/", $LIST);
  $allow->($_, $EXECUTE | $READ) for @$readable;
  $allow->($_, $all & ~$MAKE_DEVICE) for @$writable;
  my $NO_NEW_PRIVILEGES = 38;
  call "prctl", $NO_NEW_PRIVILEGES, 1, 0, 0, 0;
  call "restrict", $ruleset, 0;
}

open(my $file, "<:raw", $list) or fail "$list cannot be read: $!";
my @words = do { local $/ = "\0"; map { chop; $_ } <$file> };
my (%listed, @mounts);
while (my ($kind, $value) = splice @words, 0, 2) {
  if ($kind =~ /^mount (.+)/) { push @mounts, { kind => $1, path => $value, source => $listed{source}[-1] } }
  else { push @{ $listed{$kind} }, $value }
}
if ($listed{isolate}) {
  enter_namespaces $listed{isolate}[0] eq "files and network";
  make_mounts @mounts;
}
drop_capabilities;
restrict $listed{read}, $listed{write};
exec { $command[0] } @command or fail "$command[0] cannot be started: $!";
