package unpack

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"hash"
	"hash/crc32"
	"io"
)

var errWrongPassword = errors.New("the archive is password-protected, and the 'password' argument is missing or wrong")

// openZipped opens a zip entry, which may have the traditional PKWARE encryption.
func openZipped(file *zip.File, password string) (io.ReadCloser, error) {
	if !isEncrypted(file) {
		return file.Open()
	}
	if file.Method != zip.Store && file.Method != zip.Deflate {
		return nil, errors.New("the archive's kind of encryption is not supported by Natron")
	}
	raw, err := file.OpenRaw()
	if err != nil {
		return nil, err
	}
	cipher := &decrypter{from: raw, keys: [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, c := range []byte(password) {
		cipher.update(c)
	}
	const headerSize = 12
	if _, err := io.CopyN(io.Discard, cipher, headerSize); err != nil {
		return nil, err
	}
	checked := &checkedReader{from: cipher, sum: crc32.NewIEEE(), want: file.CRC32}
	if file.Method == zip.Deflate {
		checked.from = flate.NewReader(cipher)
	}
	return io.NopCloser(checked), nil
}

// checkPassword reads an encrypted entry through, so that a wrong password fails before any write.
func checkPassword(file *zip.File, password string) error {
	content, err := openZipped(file, password)
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	return err
}

type decrypter struct {
	from io.Reader
	keys [3]uint32
}

func (d *decrypter) update(plain byte) {
	step := func(crc uint32, b byte) uint32 { return crc32.IEEETable[byte(crc)^b] ^ crc>>8 }
	d.keys[0] = step(d.keys[0], plain)
	d.keys[1] = (d.keys[1]+d.keys[0]&0xff)*134775813 + 1
	d.keys[2] = step(d.keys[2], byte(d.keys[1]>>24))
}

func (d *decrypter) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	for i := range p[:n] {
		key := d.keys[2] | 2
		p[i] ^= byte(key * (key ^ 1) >> 8)
		d.update(p[i])
	}
	return n, err
}

type checkedReader struct {
	from io.Reader
	sum  hash.Hash32
	want uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.sum.Write(p[:n])
	if err != nil && (!errors.Is(err, io.EOF) || r.sum.Sum32() != r.want) {
		err = errWrongPassword
	}
	return n, err
}
