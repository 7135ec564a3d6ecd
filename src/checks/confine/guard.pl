# perl guard.pl ARCHITECTURE LIST COMMAND...: runs the command, and is asked by seccomp before each of its writes and
# connections. It refuses what the list forbids, and notes on descriptor 3 what the command did and tried.

my ($architecture, $list, @command) = @ARGV;
my $is_x64 = $architecture eq "x64";
my ($PRCTL, $SECCOMP, $STATX, $AUDIT_ARCH) = $is_x64 ? (157, 317, 332, 0xc000003e) : (167, 277, 291, 0xc00000b7);
my $PIDFD_OPEN = 434;
my ($ENOSYS, $EROFS, $EACCES, $ENETUNREACH, $ECONNREFUSED) = (38, 30, 13, 101, 111);
my ($AT_FDCWD, $O_PATH) = (-100, 0x200000);

# By number: what a call does, and for each path the arguments that hold its folder and itself.
my %CALLS = $is_x64 ? (
  257 => ["open", 0, 1], 2 => ["open", undef, 0], 85 => ["open", undef, 0], 76 => ["open", undef, 0],
  263 => ["remove", 0, 1], 87 => ["remove", undef, 0],
  264 => ["move", 0, 1, 2, 3], 316 => ["move", 0, 1, 2, 3], 82 => ["move", undef, 0, undef, 1],
  258 => ["make", 0, 1], 83 => ["make", undef, 0], 266 => ["make", 1, 2], 88 => ["make", undef, 1],
  265 => ["make", 2, 3], 86 => ["make", undef, 1], 42 => ["connect"], 49 => ["bind"],
) : (
  56 => ["open", 0, 1], 45 => ["open", undef, 0], 35 => ["remove", 0, 1],
  38 => ["move", 0, 1, 2, 3], 276 => ["move", 0, 1, 2, 3],
  34 => ["make", 0, 1], 36 => ["make", 1, 2], 37 => ["make", 2, 3], 203 => ["connect"], 200 => ["bind"],
);
# The argument with the flags. A file that is opened only for reading does not come here.
my %FLAGS = $is_x64 ? (257 => 2, 2 => 1) : (56 => 2);
# io_uring_setup and openat2 would pass by the guard. Programs fall back from both.
my @UNSEEN = (425, 437);

sub fail { print STDERR "Guard: @_\n"; exit 125 }

sub listen_to_calls {
  my ($ALLOW, $ASK, $ERRNO, $WRITING) = (0x7fff0000, 0x7fc00000, 0x50000, 0x243);
  my $load = sub { pack "S C C L", 0x20, 0, 0, $_[0] };
  my $answer = sub { pack "S C C L", 0x06, 0, 0, $_[0] };
  my $if_equal = sub { pack("S C C L", 0x15, 0, length($_[1]) / 8, $_[0]) . $_[1] };
  my $if_writing = sub { $load->(16 + 8 * $_[0]) . pack("S C C L", 0x45, 0, 1, $WRITING) . $answer->($ASK) . $answer->($ALLOW) };
  my $by_number = join "", $load->(0),
    (map { $if_equal->($_, $FLAGS{$_} ? $if_writing->($FLAGS{$_}) : $answer->($ASK)) } keys %CALLS),
    (map { $if_equal->($_, $answer->($ERRNO | $ENOSYS)) } @UNSEEN);
  my $filter = $load->(4) . $if_equal->($AUDIT_ARCH, $by_number) . $answer->($ALLOW);
  my $program = pack "S x6 P", length($filter) / 8, $filter;
  my ($NO_NEW_PRIVILEGES, $NEW_LISTENER, $KEEP_SPECULATION, $UNINTERRUPTED) = (38, 8, 4, 32);
  syscall($PRCTL, $NO_NEW_PRIVILEGES, 1, 0, 0, 0);
  for my $since_5_19 ($UNINTERRUPTED, 0) {
    my $descriptor = syscall($SECCOMP, 1, $NEW_LISTENER | $KEEP_SPECULATION | $since_5_19, $program);
    next if $descriptor < 0;
    open(my $listener, "<&=", $descriptor) or last;
    return $listener;
  }
  fail "seccomp cannot watch it: $!";
}

open(my $log, ">>&", 3) or fail "it has no log: $!";
binmode $log;
open(my $file, "<:raw", $list) or fail "$list cannot be read: $!";
my @words = do { local $/ = "\0"; map { chop; $_ } <$file> };
my (%listed, %noted);
while (my ($kind, $value) = splice @words, 0, 2) { $listed{$kind}{$value} = 1 }
my ($checkout, $since, $generated) = map { (keys %{ $listed{$_} })[0] } qw(checkout since generated);

sub note { syswrite $log, "$_[0]\0$_[1]\0" if keys(%noted) < 200_000 and !$noted{"@_"}++ }

sub memory {
  my ($pid, $address, $length) = @_;
  open(my $memory, "<:raw", "/proc/$pid/mem") or return "";
  sysseek $memory, $address, 0;
  sysread($memory, my $bytes, $length);
  return $bytes // "";
}

sub real {
  sysopen(my $handle, $_[0], $O_PATH) or return;
  return readlink "/proc/self/fd/" . fileno $handle;
}

# The real path that a name means to a process. Nothing if its folder does not exist.
sub resolve {
  my ($pid, $from, $name, $follows_link) = @_;
  return if $name eq "";
  $name = ($from == $AT_FDCWD ? "/proc/$pid/cwd/" : "/proc/$pid/fd/$from/") . $name unless $name =~ m{^/};
  my ($folder, $last) = $name =~ m{^(.*/)([^/]+)/*\z}s or return;
  my $whole = $follows_link && real $name;
  return $whole if $whole;
  $folder = real $folder or return;
  return $folder eq "/" ? "/$last" : "$folder/$last";
}

# "write", "shut" where only the guard may stand in the way, or "" where the means refuses a write by itself.
sub access_of {
  my ($path) = @_;
  for (; $path =~ m{^/}; $path =~ s{/[^/]*\z}{}) {
    return "shut" if $listed{shut}{$path};
    return "write" if $listed{write}{$path};
  }
  return "";
}

sub holds_work {
  my ($folder) = @_;
  return scalar grep { index($_, "$folder/") == 0 } keys %{ $listed{work} };
}

# Git has to run outside the filter, so its process is made before that. It is started at the first question.
my ($questions, $answers, $git);
sub prepare_git {
  pipe(my $input, $questions) and pipe($answers, my $output) or fail "it has no pipe: $!";
  $git = fork // fail "it cannot fork: $!";
  return if $git;
  close $questions;
  sysread $input, my $first_byte, 1 or exit;
  open STDIN, "<&", $input; open STDOUT, ">&", $output; close STDERR;
  exec qw(git -c core.fsmonitor= -C), $checkout, qw(check-ignore --stdin -z --verbose --non-matching);
  exit;
}

# A path counts as ignored where git gives no answer, as inside a submodule.
my $is_git_started;
sub is_ignored {
  local ($/, $SIG{PIPE}) = ("\0", "IGNORE");
  syswrite $questions, ($is_git_started++ ? "" : ".") . "$_[0]\0" or return 1;
  my (undef, undef, $pattern) = map { scalar <$answers> } 1 .. 4;
  return !defined $pattern || $pattern !~ /^(?:!|\0)/;
}

sub changed_at {
  my ($path, $facts, $NO_FOLLOW, $CTIME) = ($_[0], "\0" x 256, 0x100, 0x80);
  return 0 if syscall($STATX, $AT_FDCWD, $path, $NO_FOLLOW, $CTIME, $facts) < 0;
  my ($seconds, $nanoseconds) = unpack "x96 q L", $facts;
  return $seconds * 1000 + $nanoseconds / 1e6;
}

# Whether somebody else has saved a source file since the list was made.
sub is_saved_meanwhile {
  my ($path) = @_;
  return 0 if !$git or index($path, "$checkout/") != 0 or $noted{"wrote $path"} or changed_at($path) < $since;
  for (my $above = $path; $above =~ m{^/}; $above =~ s{/[^/]*\z}{}) {
    return 0 if $noted{"moved $above"} or $listed{output}{$above};
  }
  return substr($path, length "$checkout/") !~ $generated && !is_ignored $path;
}

# A write through another hard link changes the same file.
my $work_by_inode;
sub work_linked_to {
  $work_by_inode //= { map { (join(" ", (lstat $_)[0, 1]) => $_) } keys %{ $listed{work} } };
  return $work_by_inode->{"@_"};
}

# The uncommitted work that a call would change.
sub work_behind {
  my ($action, $path, $device, $inode, $mode, $links) = @_;
  return $path if $listed{work}{$path};
  return if !defined $mode;
  my $is_folder = ($mode & 0170000) == 0040000;
  return $action eq "move" && holds_work($path) && $path if $is_folder;
  return ($action eq "open" && $links > 1 && work_linked_to $device, $inode) || (is_saved_meanwhile($path) && $path);
}

sub on_write {
  my ($action, $path) = @_;
  my @facts = lstat $path;
  return 0 if $action eq "make" ? @facts : $action eq "remove" && !@facts;
  if (my $work = work_behind $action, $path, @facts) { note "work", $work; return $EROFS }
  my $access = access_of $path;
  if ($access eq "write") {
    note $action eq "move" ? "moved" : "wrote", $path if index($path, "$checkout/") == 0;
    return 0;
  }
  note "write", $path if $path =~ m{^/(?!dev/|proc/)};
  return $access eq "shut" ? $EROFS : 0;
}

sub on_address {
  my ($action, $pid, $address) = @_;
  my ($family, $port) = unpack "S n", $address;
  if ($family == 1 and $action eq "connect") {
    my $name = unpack "x2 Z*", $address;
    my $path = resolve($pid, $AT_FDCWD, $name, 1) // $name;
    return 0 if $path eq "" or $listed{socket}{$path};
    note "socket", $path;
    return -S $path && access_of($path) ne "write" ? $EACCES : 0;
  }
  return 0 if $listed{network} or $family != 2 && $family != 10;
  if ($action eq "bind") { note "bound", $port; return 0 }
  my $host = $family == 2 ? substr($address, 4, 4) : substr($address, 8, 16) =~ s/^\0{10}\xff\xff//r;
  my $is_loopback = length $host == 4 ? $host =~ /^(?:\x7f|\0{4})/ : $host =~ /^\0{15}[\0\1]/;
  if (!$is_loopback or $port == 53) { note "remote", $port; return $ENETUNREACH }
  note "port", $port;
  return $listed{port}{$port} ? $ECONNREFUSED : 0;
}

# The error that a call is to get, or 0.
sub judge {
  my ($pid, $number, @arguments) = @_;
  my ($action, @places) = @{ $CALLS{$number} };
  return on_address $action, $pid, memory($pid, $arguments[1], $arguments[2] & 0xff) unless @places;
  my @paths;
  while (my ($folder, $name) = splice @places, 0, 2) {
    my $from = defined $folder ? unpack("l", pack "L", $arguments[$folder]) : $AT_FDCWD;
    push @paths, resolve $pid, $from, unpack("Z*", memory $pid, $arguments[$name], 4096), $action eq "open";
  }
  for (@paths) { my $error = on_write $action, $_; return $error if $error }
  return 0;
}

sub parent_of {
  open(my $stat, "<", "/proc/$_[0]/stat") or return 0;
  return <$stat> =~ /.*\) \S (\d+)/s ? $1 : 0;
}

# A process that outlived the guard could write nothing, so none does.
sub end_orphans {
  my $WNOHANG = 1;
  while ((my $ended = waitpid -1, $WNOHANG) >= 0) {
    next if $ended;
    opendir(my $processes, "/proc") or return;
    kill "KILL", grep { /^\d+$/ and parent_of($_) == $$ } readdir $processes;
    select undef, undef, undef, 0.002;
  }
}

my $CHILD_SUBREAPER = 36;
syscall($PRCTL, $CHILD_SUBREAPER, 1, 0, 0, 0);
prepare_git if $since;
my $listener = listen_to_calls;
my $child = fork // fail "it cannot fork: $!";
$child or exec { $command[0] } @command or fail "$command[0] cannot be started: $!";
# The command is in this process group, so it gets these by itself, and may need to write as it ends.
$SIG{$_} = "IGNORE" for qw(TERM INT HUP QUIT);
# This interrupts the wait below. The descriptor covers an end that comes just before that wait.
$SIG{CHLD} = sub { };
my $end = syscall($PIDFD_OPEN, $child, 0);
fail "it cannot wait: $!" if $end < 0;
my ($RECEIVE, $SEND, $SWITCH_AT_ONCE, $CONTINUE) = (0xc0502100, 0xc0182101, 0x40082104, 1);
ioctl $listener, $SWITCH_AT_ONCE, 1;
my ($watched, $status) = ("");
vec($watched, $_, 1) = 1 for fileno $listener, $end;
until (defined $status) {
  my $count = select(my $ready = $watched, undef, undef, undef);
  while ((my $ended = waitpid -1, 1) > 0) { $status = $? if $ended == $child }
  my $request = "\0" x 80;
  next unless $count > 0 and vec($ready, fileno $listener, 1) and ioctl $listener, $RECEIVE, $request;
  my ($id, @call) = unpack "Q L x4 l x12 Q6", $request;
  my $error = judge @call;
  my $response = pack "Q q l L", $id, 0, -$error, $error ? 0 : $CONTINUE;
  ioctl $listener, $SEND, $response;
}
if ($git) { close $questions; waitpid $git, 0 }
end_orphans;
my $signal = $status & 127;
if ($signal) { $SIG{$_} = "DEFAULT" for qw(TERM INT HUP QUIT); kill $signal, $$ }
exit($signal ? 128 + $signal : $status >> 8);
