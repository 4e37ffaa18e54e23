package Uncontended::Server::Preflight::Skeleton;

# A private copy of a cluster's catalogs alone, on which a server can start.
#
# It gets new WAL and so replays nothing, which could reach outside its folder.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Copy                qw(copy);
use File::Find                qw(find);
use Uncontended::Sys::Account qw(give_to_runner);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(make_dir names_in read_file read_if_there);
use Uncontended::Sys::Run     qw(run);

our @EXPORT_OK = qw(copy_skeleton);

my $first_user_oid = 16384;
my $pg_class = 1259;

# The catalogs whose files are not in pg_class, as OID => file number.
sub mapped_files ($dir)
{
	my (undef, $count, @pairs) = unpack 'L*',
	  read_if_there("$dir/pg_filenode.map") // return;

	return @pairs[ 0 .. 2 * $count - 1 ];
}

# The file numbers in the rows of a page of pg_class that describe catalogs.
# Dead rows do no harm.
sub files_on_page ($page)
{
	my $lower = unpack 'x12 S', $page;

	return map {
		my $offset = $_ & 0x7FFF;
		my $start = $offset + unpack "x$offset x22 C", $page;
		my ($oid, $file) = unpack "x$start L x84 L", $page;

		$oid < $first_user_oid ? $file : ();
	} grep { ($_ >> 15 & 3) == 1 }
	  $lower > 24 ? unpack 'x24 L' . ($lower - 24) / 4, $page : ();
}

# VACUUM FULL gives a catalog a file number like that of any table.
sub catalog_files ($dir)
{
	my %mapped = mapped_files($dir);
	my $class = $mapped{$pg_class} // return;
	my %wanted = map { $_ => 1 } values %mapped;

	for my $file (grep { /\A$class(?:\.\d+)?\z/ } names_in($dir))
	{
		my $pages = read_file("$dir/$file");
		my $size = unpack('x18 S', $pages) & 0xFF00;

		$wanted{$_} = 1
		  for map { files_on_page($_) } unpack "(a$size)*", $pages;
	}
	return
	  grep { /\A(\d+)/ ? $wanted{$1} : /\A(?:PG_VERSION|pg_filenode\.map)\z/ }
	  names_in($dir);
}

sub copy_files ($from, $to, @names)
{
	make_dir($to);
	for my $name (grep { -f "$from/$_" } @names)
	{
		# A running server may have removed it since.
		copy("$from/$name", "$to/$name")
		  or $!{ENOENT}
		  or fail("cannot copy $from/$name: $!",
			'Check the permissions, and the free space in TMPDIR.');
	}
	return;
}

sub copy_skeleton ($data, $to, $prefix)
{
	my $below = sub (@dirs) {
		map {
			my $dir = $_;
			map { "$dir/$_" } names_in("$data/$dir")
		} @dirs;
	};

	copy_files($data, $to, 'PG_VERSION');
	copy_files("$data/$_", "$to/$_",
		grep { !/\Apg_internal/ } names_in("$data/$_"))
	  for qw(global pg_xact pg_multixact/members pg_multixact/offsets);
	copy_files("$data/$_", "$to/$_", catalog_files("$data/$_"))
	  for grep { m{/\d+\z} }
	  $below->('base', $below->($below->('pg_tblspc')));
	make_dir("$to/pg_$_")
	  for
	  qw(commit_ts dynshmem logical/mappings logical/snapshots notify replslot serial
	  snapshots stat stat_tmp subtrans tblspc twophase wal/archive_status wal/summaries);
	find({ no_chdir => 1, wanted => sub () { give_to_runner($_) } }, $to);
	chmod 0700, $to;
	run([ "$prefix/bin/pg_resetwal", '--force', '--wal-segsize=1', $to ],
		as_runner => 1);
	return;
}

1;
